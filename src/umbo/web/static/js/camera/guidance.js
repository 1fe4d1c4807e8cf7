// Send the camera's frames to be judged. One is under way and one is made ready. The rest are dropped, so nothing queues up.

import { openStream } from "../stream.js";
import { snapshot } from "./snapshot.js";

const GAP_MS = 1000 / 30;
const PATIENCE_S = 8;
const RECONNECT_MS = 1000;
const FRAME = { longestSide: 1280, quality: 0.9 };
const SHOWING_AN_EAR = ["good", "change_angle"];

const pause = (delay_ms) => new Promise((resolve) => setTimeout(resolve, delay_ms));

export class Guidance {
  #video; #onAnswer; #answer;
  #due = 0; // when the next frame is taken
  #held = new Map(); // the frames that the server may yet choose, by their times
  #isStopped = false;

  /** Whether the server has seen this examination from its start. */
  isWhole = true;

  /** `onAnswer` gets the server's word on each frame, or undefined when the connection is lost. */
  constructor(video, onAnswer) {
    this.#video = video;
    this.#onAnswer = onAnswer;
    this.#run();
  }

  stop() {
    this.#isStopped = true;
  }

  /** The best frames so far, as `/captures/live` takes them. `pressed` is a frame taken by hand. */
  shortlist(pressed) {
    const segments = structuredClone(this.#answer?.segments ?? []);
    const frames = segments.flatMap((segment) => segment.times_s.map((time) => this.#held.get(time)));
    if (pressed && (segments.length === 0 || SHOWING_AN_EAR.includes(this.#answer.cue))) {
      const time = (this.#answer?.time_s ?? 0) + 0.001;
      if (segments.length === 0) segments.push({ start_s: time, end_s: time, times_s: [] });
      segments.at(-1).times_s.push(time);
      frames.push(pressed);
    }
    return { segments, frames };
  }

  async #run() {
    while (!this.#isStopped) {
      await this.#sendFrames();
      if (this.#isStopped) return;
      this.#answer = undefined;
      this.#held.clear();
      this.isWhole = false;
      this.#onAnswer(undefined);
      await pause(RECONNECT_MS);
    }
  }

  /** Until it is stopped, or the connection is lost. */
  async #sendFrames() {
    const send = openStream("/room/guidance", PATIENCE_S);
    let next = this.#nextFrame();
    while (!this.#isStopped) {
      const frame = await next;
      next = this.#nextFrame();
      if (!frame) continue;
      const answer = await send(frame).catch(() => undefined);
      if (!answer || this.#isStopped) return;
      this.#answer = answer;
      this.#held.set(answer.time_s, frame);
      for (const time of this.#held.keys()) if (!answer.held_times_s.includes(time)) this.#held.delete(time);
      this.#onAnswer(answer);
    }
  }

  async #nextFrame() {
    this.#due = Math.max(this.#due + GAP_MS, performance.now());
    await pause(this.#due - performance.now());
    if (this.#isStopped) return undefined;
    return snapshot(this.#video, FRAME).catch(() => undefined); // a starting camera has no picture yet
  }
}
