// Spoken commands. The sound goes to Umbo's own server and nowhere else, and is never stored.

import { gettext } from "../gettext.js";

const LONGEST_BACKLOG = 64000; // bytes: two seconds. A command that came later would act on the wrong moment.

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
  let context, socket, stream;

  function close() {
    closed = true;
    socket?.close();
    for (const track of stream?.getTracks() ?? []) track.stop();
    context?.close();
    context = socket = stream = undefined;
  }

  function fail(reason) {
    const wasOpen = !closed;
    close();
    if (wasOpen) onUnavailable(reason);
  }

  function send({ data }) {
    if (socket?.readyState !== WebSocket.OPEN) return;
    if (socket.bufferedAmount > LONGEST_BACKLOG) fail(DISCONNECTED);
    else socket.send(data);
  }

  async function openMicrophone() {
    await context.audioWorklet.addModule(new URL("pcm-worklet.js", import.meta.url));
    if (closed) return;
    stream = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
    if (closed) return close(); // switched off while the browser was asking
    stream.getAudioTracks()[0].onended = () => fail(UNPLUGGED);
    const pcm = new AudioWorkletNode(context, "pcm", { channelCount: 1, channelCountMode: "explicit" });
    pcm.port.onmessage = send;
    context.createMediaStreamSource(stream).connect(pcm).connect(context.destination); // its output is silence
    await context.resume();
    if (!closed) onListening();
  }

  if (!navigator.mediaDevices?.getUserMedia || !window.AudioWorkletNode) {
    queueMicrotask(() => fail(UNSUPPORTED));
    return { close };
  }
  context = new AudioContext();
  socket = new WebSocket(new URL("/voice/listen", import.meta.url).href.replace(/^http/, "ws"));
  socket.onclose = () => fail(DISCONNECTED);
  socket.onmessage = ({ data }) => {
    const { listening, command, unavailable } = JSON.parse(data);
    if (closed) return;
    if (unavailable) fail(unavailable);
    if (command) onCommand(command);
    if (listening) openMicrophone().catch((error) => fail(MICROPHONE_FAULTS[error.name] ?? UNSUPPORTED));
  };
  return { close };
}
