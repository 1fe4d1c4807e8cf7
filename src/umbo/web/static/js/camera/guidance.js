// Send the camera's frames to be judged. One is under way at a time and the rest are dropped, so nothing queues up.

import { snapshot } from "./snapshot.js";

const SHORTEST_GAP_MS = 1000 / 15;
const PATIENCE_MS = 8000;
const RECONNECT_MS = 1000;
const FRAME = { longestSide: 1280, quality: 0.9 };
const SHOWING_AN_EAR = ["good", "change_angle"];

export class Guidance {
  #video; #onAnswer; #socket; #timer; #answer;
  #held = new Map(); // the frames that the server may yet choose, by their times
  #isStopped = false;

  /** Whether the server has seen this examination from its start. */
  isWhole = true;

  /** `onAnswer` gets the server's word on each frame, or undefined when the connection is lost. */
  constructor(video, onAnswer) {
    this.#video = video;
    this.#onAnswer = onAnswer;
    this.#connect();
  }

  stop() {
    this.#isStopped = true;
    this.#disconnect();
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

  #connect() {
    const socket = (this.#socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/room/guidance`));
    socket.onopen = () => this.#sendFrame(socket);
    socket.onclose = () => this.#lose();
  }

  #disconnect() {
    clearTimeout(this.#timer);
    this.#socket.onopen = this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
  }

  #lose() {
    this.#disconnect();
    this.#answer = undefined;
    this.#held.clear();
    this.isWhole = false;
    this.#timer = setTimeout(() => this.#connect(), RECONNECT_MS);
    this.#onAnswer(undefined);
  }

  async #sendFrame(socket) {
    const began = performance.now();
    const next = () => this.#after(began + SHORTEST_GAP_MS - performance.now(), () => this.#sendFrame(socket));
    const frame = await snapshot(this.#video, FRAME).catch(() => undefined); // a starting camera has no picture yet
    if (this.#isStopped || socket.readyState !== WebSocket.OPEN) return;
    if (!frame) return next();
    socket.onmessage = ({ data }) => {
      const answer = (this.#answer = JSON.parse(data));
      this.#held.set(answer.time_s, frame);
      for (const time of this.#held.keys()) if (!answer.held_times_s.includes(time)) this.#held.delete(time);
      next();
      this.#onAnswer(answer);
    };
    socket.send(frame);
    this.#after(PATIENCE_MS, () => this.#lose());
  }

  #after(delay_ms, job) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(job, delay_ms);
  }
}
