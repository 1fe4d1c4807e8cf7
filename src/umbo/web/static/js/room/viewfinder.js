// The live viewfinder: camera, guidance and recording, for one ear at a time.

import { offerAdjustments } from "../camera/adjustments.js";
import { listCameras, openCamera, rememberCamera, troubleFor } from "../camera/camera.js";
import { Guidance } from "../camera/guidance.js";
import { LONGEST_RECORDING_S, Recording } from "../camera/recording.js";
import { snapshot } from "../camera/snapshot.js";
import { find } from "../dom.js";
import { gettext } from "../gettext.js";
import { newCapture, persist } from "../outbox/outbox.js";
import { putPiece } from "../outbox/database.js";

const AUTOMATIC = "umbo.automatic";
const WAITING = { cue: "no_ear", headline: gettext("Starting"), advice: gettext("Guidance begins in a moment."), progress: 0 };
const LOST = { cue: "lost", headline: gettext("No guidance"), advice: gettext("Umbo cannot be reached. You can still capture."), progress: 0 };

export class Viewfinder {
  #video = find(".finder video");
  #menu = find("#cameras");
  #automatic = find('[name="automatic"]');
  #stream; #opening; #guidance; #recording; #capture; #clock; #side; #onMode; #onCapture;
  #turn = 0; // rises at each start and stop, so that a camera that opens late finds itself unwanted

  /** "off", "starting", "live", "recording", "reading" or "trouble". */
  mode = "off";

  constructor({ onMode, onCapture }) {
    this.#onMode = onMode;
    this.#onCapture = onCapture;
    this.#automatic.checked = localStorage.getItem(AUTOMATIC) !== "false";
    this.#automatic.onchange = () => localStorage.setItem(AUTOMATIC, this.#automatic.checked);
    this.#menu.onchange = () => {
      rememberCamera(this.#menu.value);
      this.release();
      this.start(this.#side);
    };
    navigator.mediaDevices?.addEventListener("devicechange", () =>
      this.mode === "trouble" ? this.start(this.#side) : listCameras(this.#menu, this.#stream?.getVideoTracks()[0]),
    );
  }

  async start(side) {
    this.stop();
    const turn = this.#turn;
    this.#side = side;
    this.#setMode("starting");
    try {
      if (!this.#stream?.active) await (this.#opening ??= this.#open().finally(() => (this.#opening = undefined)));
      if (this.mode === "off") return this.release();
      if (turn !== this.#turn) return;
      await this.#video.play();
      if (turn === this.#turn) this.#guide("live");
    } catch (error) {
      if (turn === this.#turn) this.#showTrouble(error.name);
    }
  }

  /** The camera stays on, ready for the other ear. */
  stop() {
    this.#turn += 1;
    this.#guidance?.stop();
    this.mode = "off";
  }

  release() {
    this.stop();
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
  }

  record() {
    const capture = newCapture(this.#side);
    const recording = new Recording(this.#stream, (piece, number) => {
      persist({ ...capture, recordingName: recording.name });
      putPiece(capture.id, piece, number).catch(() => {}); // the page still has it
    });
    [this.#capture, this.#recording] = [capture, recording];
    const tick = () => {
      const seconds = Math.floor(recording.seconds);
      find("#clock").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
      if (seconds >= LONGEST_RECORDING_S) this.take();
    };
    this.#clock = setInterval(tick, 250);
    tick();
    this.#guide("recording");
  }

  /** End the examination of this ear with what there is. */
  async take({ byHand = true } = {}) {
    const [mode, guidance, side] = [this.mode, this.#guidance, this.#side];
    if (mode !== "live" && mode !== "recording") return;
    const pressing = byHand && mode === "live" ? snapshot(this.#video).catch(() => undefined) : undefined;
    this.stop();
    this.#setMode("reading");
    const capture = await (mode === "live" ? stillOf(side, guidance, await pressing) : this.#clipOf(guidance));
    if (this.mode === "reading") this.mode = "off";
    if (capture.file) this.#onCapture(capture);
    else this.#showTrouble("Unplugged");
  }

  async #clipOf(guidance) {
    clearInterval(this.#clock);
    const shortlist = guidance.shortlist();
    const isGuided = guidance.isWhole && shortlist.frames.length > 0; // otherwise the server watches the whole clip
    return { ...this.#capture, ...(isGuided && shortlist), file: await this.#recording.stop() };
  }

  async #open() {
    this.#video.srcObject = this.#stream = await openCamera();
    const [track] = this.#stream.getVideoTracks();
    track.onended = () => {
      if (this.mode === "recording") this.take();
      else if (this.mode === "live") this.#showTrouble("Unplugged");
    };
    offerAdjustments(find("#adjustments"), track);
    await listCameras(this.#menu, track);
  }

  #guide(mode) {
    this.#guidance?.stop();
    showGuidance(WAITING);
    this.#guidance = new Guidance(this.#video, (answer) => {
      showGuidance(answer ?? LOST);
      const isAdjusting = find(".camera details").open;
      if (answer?.has_enough && mode === "live" && this.#automatic.checked && !isAdjusting) this.take({ byHand: false });
    });
    this.#setMode(mode);
  }

  #showTrouble(name) {
    this.release();
    [find("#trouble h2").textContent, find("#trouble p").textContent] = troubleFor(name);
    listCameras(this.#menu);
    this.#setMode("trouble");
  }

  #setMode(mode) {
    this.mode = mode;
    this.#onMode();
  }
}

function stillOf(side, guidance, pressed) {
  const { segments, frames } = guidance.shortlist(pressed);
  const original = pressed ?? frames[0];
  return { ...newCapture(side), segments, frames, file: original && new File([original], "camera.jpg") };
}

function showGuidance({ cue, headline, advice, progress }) {
  const panel = find("#guidance");
  find("progress", panel).value = progress;
  if (find("strong", panel).textContent === headline) return; // or a screen reader would say it with every frame
  panel.dataset.cue = cue;
  find("strong", panel).textContent = headline;
  find("span", panel).textContent = advice;
}
