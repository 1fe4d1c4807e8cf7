// Where the examiner is, and the one thing to do next.

import { find, findAll } from "../dom.js";
import { dismiss } from "../notices.js";
import { post, waitingFor } from "../outbox/outbox.js";
import { Finder } from "./finder.js";

export const OTHER = { right: "left", left: "right" };

// A pedal press meant to capture may come just after the automatic capture. It must not start the other ear.
const SETTLING_MS = 1500;

export const captureOf = (side) => find(`#state-${side}`).dataset.capture;
const has = (side, state) => state in find(`#state-${side}`).dataset;

export class Steps {
  #capturedAt = -Infinity;
  #delayed = new Set();

  /** "none", "right", "left" or "finish". */
  at = "none";
  finder = new Finder({ onMode: () => this.show(), onCapture: (capture) => this.add(capture) });

  get mode() {
    if (!OTHER[this.at]) return "";
    if (this.finder.mode !== "off") return this.finder.mode;
    const waiting = waitingFor(this.at);
    if (waiting) return this.#delayed.has(waiting) ? "kept" : "reading";
    return captureOf(this.at) ? "review" : "idle";
  }

  get isSettling() {
    return performance.now() - this.#capturedAt < SETTLING_MS;
  }

  /** The main button's words and action. `examines` marks those that start the camera. */
  get next() {
    const side = this.at;
    const examine = (ear, verb) => ({ words: `${verb} ${ear} ear`, act: () => this.examine(ear), examines: true });
    switch (this.mode) {
      case "": return {};
      case "starting": return { words: "Starting…" };
      case "reading": return { words: "Reading…" };
      case "live": return { words: "Capture now", act: () => this.finder.take() };
      case "recording": return { words: "Stop recording", act: () => this.finder.take() };
      case "trouble": return { words: "Try the camera again", act: () => this.examine(side) };
      case "idle": if (!has(side, "answered")) return examine(side, "Examine");
    }
    if (this.mode === "review" && has(side, "retake")) return examine(side, "Retake");
    if (!this.#isDone(OTHER[side])) return examine(OTHER[side], "Examine");
    return { words: "Finish visit", act: () => this.open("finish") };
  }

  /** Go to a step as a person asked: an ear with nothing yet starts the camera, unless the visit is saved. */
  async choose(step) {
    if (OTHER[step] && !this.#isDone(step) && !("amending" in find("#room").dataset)) await this.examine(step);
    else await this.open(step);
  }

  async examine(side) {
    await this.open(side);
    dismiss("action");
    scrollTo(0, 0);
    await this.finder.start(side);
  }

  async record() {
    if (this.mode !== "live") await this.examine(this.at);
    if (this.mode === "live") this.finder.record();
  }

  async open(step) {
    if (this.finder.mode === "recording") await this.finder.take();
    if (step === "finish") this.finder.release();
    else this.finder.stop();
    if (step !== this.at) {
      for (const scroller of [window, find(".panel")]) scroller.scrollTo(0, 0);
      dismiss("action");
    }
    this.at = step;
    history.replaceState(null, "", step === "none" ? location.pathname : `#${step}`);
    const slot = find(`.ear[data-step="${step}"] [data-age-slot]`);
    if (slot && !slot.firstElementChild) slot.append(find("#age"));
    this.show();
    if (step === "finish") this.onFinish();
  }

  add(capture) {
    this.#capturedAt = performance.now();
    post(capture);
    this.show();
  }

  showDelays() {
    for (const side of Object.keys(OTHER)) this.#delayed.add(waitingFor(side));
    this.show();
  }

  show() {
    const now = { step: this.at, mode: this.mode };
    const focused = document.activeElement;
    find("#room").dataset.at = this.at;
    for (const part of findAll("#room :is([data-step], [data-mode])")) {
      part.hidden = Object.entries(now).some(([key, value]) => part.dataset[key]?.split(" ").includes(value) === false);
    }
    for (const tab of findAll(".steps button")) tab.ariaCurrent = tab.dataset.go === this.at ? "step" : null;
    const { words = "", act } = this.next;
    Object.assign(find("#primary"), { textContent: words, ariaDisabled: String(!act) });
    if (focused.closest("[hidden]")) find("#primary").focus({ preventScroll: true });
    this.#showWaiting(waitingFor(this.at)?.frames?.[0]);
  }

  #showWaiting(frame) {
    const picture = find("#taken");
    if (picture.frame === frame) return;
    URL.revokeObjectURL(picture.src);
    picture.frame = frame;
    if (frame) picture.src = URL.createObjectURL(frame);
    else picture.removeAttribute("src");
  }

  #isDone(side) {
    return Boolean(captureOf(side) || waitingFor(side)) || has(side, "answered");
  }
}
