// Where the examiner is, and the one thing to do next.

import { find, findAll } from "../dom.js";
import { gettext } from "../gettext.js";
import { dismiss } from "../notices.js";
import { post, waitingFor } from "../outbox/outbox.js";
import { Viewfinder } from "./viewfinder.js";

export const OTHER = { right: "left", left: "right" };

const EXAMINE = { right: gettext("Examine right ear"), left: gettext("Examine left ear") };
const RETAKE = { right: gettext("Retake right ear"), left: gettext("Retake left ear") };

// A pedal press meant to capture may come just after the automatic capture. It must not start the other ear.
const SETTLING_MS = 1500;

export const captureOf = (side) => find(`#state-${side}`).dataset.capture;
const has = (side, state) => state in find(`#state-${side}`).dataset;

export class Steps {
  #capturedAt = -Infinity;
  #delayed = new Set();

  /** "none", "right", "left" or "finish". */
  at = "none";
  viewfinder = new Viewfinder({ onMode: () => this.show(), onCapture: (capture) => this.add(capture) });

  get mode() {
    if (!OTHER[this.at]) return "";
    if (this.viewfinder.mode !== "off") return this.viewfinder.mode;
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
    const examine = (ear, words) => ({ words: words[ear], act: () => this.examine(ear), examines: true });
    switch (this.mode) {
      case "": return {};
      case "starting": return { words: gettext("Starting…") };
      case "reading": return { words: gettext("Reading…") };
      case "live": return { words: gettext("Capture now"), act: () => this.viewfinder.take() };
      case "recording": return { words: gettext("Stop recording"), act: () => this.viewfinder.take() };
      case "trouble": return { words: gettext("Try the camera again"), act: () => this.examine(side) };
      case "idle": if (!has(side, "answered")) return examine(side, EXAMINE);
    }
    if (this.mode === "review" && has(side, "retake")) return examine(side, RETAKE);
    if (!this.#isDone(OTHER[side])) return examine(OTHER[side], EXAMINE);
    return { words: gettext("Finish visit"), act: () => this.open("finish") };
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
    await this.viewfinder.start(side);
  }

  async record() {
    if (this.mode !== "live") await this.examine(this.at);
    if (this.mode === "live") this.viewfinder.record();
  }

  async open(step) {
    if (this.viewfinder.mode === "recording") await this.viewfinder.take();
    if (step === "finish") this.viewfinder.release();
    else this.viewfinder.stop();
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
