// Spoken commands. The sound goes to Umbo's own server and nowhere else, and is never stored.

import { gettext } from "../gettext.js";
import { openStream } from "../stream.js";

// In the worklet's pieces, of a tenth of a second.
const MOST_AT_ONCE = 10;
const LONGEST_BACKLOG = 20; // a command that came later would act on the wrong moment
const PATIENCE_S = 8;

const MICROPHONE_FAULTS = {
  NotAllowedError: gettext("The microphone is blocked. Allow it in the browser's site settings, then switch voice on again."),
  NotFoundError: gettext("No microphone was found. Plug one in, then switch voice on again."),
  NotReadableError: gettext("The microphone is busy. Close the program that uses it, then switch voice on again."),
};
const UNSUPPORTED = gettext("This browser cannot use the microphone here. Use a current browser, with Umbo's own link.");
const UNPLUGGED = gettext("The microphone was disconnected. Plug it in, then switch voice on again.");
const DISCONNECTED = gettext("Voice lost its connection to Umbo. Check that Umbo is running, then switch voice on again.");

/**
 * Listen until `close()` is called on the result. Call it from a click, or the browser may keep sound paused.
 * `onCommand` gets "capture" or "stop". `onUnavailable` gets a sentence to show, once, and voice is then off.
 */
export function listen({ onCommand, onListening = () => {}, onUnavailable }) {
  let closed = false;
  let context, stream, send, isSending;
  const backlog = [];

  function close() {
    closed = true;
    for (const track of stream?.getTracks() ?? []) track.stop();
    context?.close();
    context = stream = undefined;
  }

  function fail(reason) {
    const wasOpen = !closed;
    close();
    if (wasOpen) onUnavailable(reason);
  }

  /** An empty first piece loads the recogniser, or tells that there is none. */
  function begin() {
    send = openStream("/voice/listen", PATIENCE_S);
    return send(new Blob()).catch((problem) => fail(problem.isPassing ? DISCONNECTED : problem.message));
  }

  async function pass({ data }) {
    if (closed) return;
    if (backlog.push(data) > LONGEST_BACKLOG) return fail(DISCONNECTED);
    if (isSending) return;
    isSending = true;
    const answer = await send(new Blob(backlog.splice(0, MOST_AT_ONCE))).catch(() => fail(DISCONNECTED));
    isSending = false;
    if (!closed) for (const command of answer.commands) onCommand(command);
  }

  async function openMicrophone() {
    if (!closed) await context.audioWorklet.addModule(new URL("pcm-worklet.js", import.meta.url));
    if (closed) return;
    stream = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
    if (closed) return close(); // switched off while the browser was asking
    stream.getAudioTracks()[0].onended = () => fail(UNPLUGGED);
    await begin(); // anew, since the browser may have asked for longer than the server waits
    if (closed) return;
    const pcm = new AudioWorkletNode(context, "pcm", { channelCount: 1, channelCountMode: "explicit" });
    pcm.port.onmessage = pass;
    context.createMediaStreamSource(stream).connect(pcm).connect(context.destination); // its output is silence
    await context.resume();
    if (!closed) onListening();
  }

  if (!navigator.mediaDevices?.getUserMedia || !window.AudioWorkletNode) {
    queueMicrotask(() => fail(UNSUPPORTED));
    return { close };
  }
  context = new AudioContext();
  begin().then(openMicrophone).catch((error) => fail(MICROPHONE_FAULTS[error.name] ?? UNSUPPORTED));
  return { close };
}
