// Where the examiner is, and the one thing to do next.

import { find, findAll } from "../dom.js";
import { gettext } from "../gettext.js";
import { dismiss, notify } from "../notices.js";
import { opening, post, waitingFor } from "../outbox/outbox.js";
import { formOf } from "./draft.js";
import { Viewfinder } from "./viewfinder.js";

export const OTHER = { right: "left", left: "right" };

const EXAMINE = { right: gettext("Examine right ear"), left: gettext("Examine left ear") };
const RETAKE = { right: gettext("Retake right ear"), left: gettext("Retake left ear") };

// A pedal press meant to capture may come just after the automatic capture. It must not start the other ear.
// Nor may a second press at "Finish visit" save it.
const SETTLING_MS = 1500;

export const stateOf = (side) => find(`#state-${side}`).dataset;
export const captureOf = (side) => stateOf(side).capture;
export const isAnswered = (side) => Boolean(find("input:checked", formOf(`${side}.findings`)));
const has = (side, state) => state in stateOf(side);

export class Steps {
  #settlingFrom = -Infinity;
  #draft;

  /** "none", "right", "left" or "finish". */
  at = "none";
  /** False while pictures come from a Wi-Fi camera's folder. */
  usesCamera = true;
  viewfinder = new Viewfinder({ onMode: () => this.show(), onCapture: (capture) => this.add(capture) });

  constructor(draft) {
    this.#draft = draft;
  }

  get mode() {
    if (!OTHER[this.at]) return "";
    if (this.viewfinder.mode !== "off") return this.viewfinder.mode;
    const waiting = waitingFor(this.at);
    if (waiting) return waiting.isDelayed ? "kept" : "reading";
    return captureOf(this.at) ? "review" : "idle";
  }

  get isSettling() {
    return performance.now() - this.#settlingFrom < SETTLING_MS;
  }

  /** The main button's words and action. `examines` marks those that start the camera. */
  get next() {
    const side = this.at;
    const examine = (ear, words) => ({ words: words[ear], act: () => this.examine(ear), examines: true });
    if (side === "none") return examine("right", EXAMINE);
    if (side === "finish") return { act: () => find("#save").requestSubmit() };
    switch (this.mode) {
      case "starting": return { words: gettext("Starting…") };
      case "reading": return { words: gettext("Reading…") };
      case "live": return { words: gettext("Capture now"), act: () => this.viewfinder.take() };
      case "recording": return { words: gettext("Stop recording"), act: () => this.viewfinder.take() };
      case "trouble": return { words: gettext("Try the camera again"), act: () => this.examine(side) };
      case "idle": if (!isAnswered(side)) return this.usesCamera ? examine(side, EXAMINE) : { words: gettext("Waiting for a picture…") };
    }
    if (this.mode === "review" && has(side, "retake")) return examine(side, RETAKE);
    if (!this.#isDone(OTHER[side])) return examine(OTHER[side], EXAMINE);
    return { words: gettext("Finish visit"), act: () => this.open("finish") };
  }

  /** Go to a step as a person asked: an ear with nothing yet starts the camera, unless the visit is saved. */
  async choose(step) {
    if (OTHER[step] && !this.#isDone(step) && !this.#draft.isAmendment) await this.examine(step);
    else await this.open(step);
  }

  async examine(side) {
    await this.open(side);
    dismiss("action");
    scrollTo(0, 0);
    if (this.usesCamera) await this.viewfinder.start(side);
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
      if (step === "finish") this.#settlingFrom = performance.now();
    }
    this.at = step;
    history.replaceState(null, "", step === "none" ? location.pathname + location.search : `#${step}`);
    const slot = find(`[data-step="${step}"] [data-age-slot]`);
    if (slot && !slot.firstElementChild) slot.append(find("#age"));
    this.show();
    if (step === "finish") this.onFinish();
  }

  add(capture) {
    this.#settlingFrom = performance.now();
    post(capture);
    this.show();
  }

  /** The server has a new capture. If it can be read, it stands for its ear. */
  async showStored({ id, side }, { visit, advice, doubt }) {
    const draft = this.#draft;
    if (visit !== draft.visit && !(draft.isAmendment && visit === draft.key)) {
      const text = gettext("The visit was changed in another window and may now be someone else's. The capture is kept in a new visit of its own.");
      return notify(`stored-${visit}`, text, { actions: opening(`/visits/${visit}`) });
    }
    if (!advice) draft.chosen[side] = null;
    await draft.changed();
    const isPassedOver = advice && captureOf(side) && captureOf(side) !== id;
    const said = [doubt, ...(isPassedOver ? [advice, gettext("The earlier capture stands.")] : [])].filter(Boolean);
    if (said.length) notify("action", said.join(" "));
  }

  show() {
    const now = { step: this.at, mode: this.mode };
    const focused = document.activeElement;
    find("#room").dataset.at = this.at;
    for (const part of findAll("#room :is([data-step], [data-mode])")) {
      part.hidden = Object.entries(now).some(([key, value]) => part.dataset[key]?.split(" ").includes(value) === false);
    }
    for (const tab of findAll(".steps button")) tab.ariaCurrent = tab.dataset.go === this.at ? "step" : null;
    for (const side of Object.keys(OTHER)) {
      find(`#state-${side}`).hidden = Boolean(waitingFor(side));
      find(`#waiting-${side}`).hidden = !waitingFor(side);
    }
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
    return Boolean(captureOf(side) || waitingFor(side)) || isAnswered(side);
  }
}
