// The pedal and the spoken words.

import { find, findAll } from "../dom.js";
import { gettext } from "../gettext.js";
import { dismiss, notify } from "../notices.js";
import { listenForKeys } from "../pedal.js";
import { listen } from "../voice/voice.js";

const HOLD_MS = 900;
const SCANNED = `.ear:not([hidden]) :is(umbo-answer > fieldset > .chips input, button[data-holds]),
  .finish:not([hidden]) :is(.flags input, [name="confirm"])`;

export function handsFree(steps) {
  const isTaking = () => ["live", "recording"].includes(steps.mode);

  function pedal() {
    if (isTaking() || !steps.isSettling) steps.next.act?.();
  }

  /** Where there is something to tick, a press counts when it ends, since it may turn out to be a long one. */
  function press() {
    const controls = ["review", "kept", "idle"].includes(steps.mode) || steps.at === "finish" ? findAll(SCANNED) : [];
    if (controls.length === 0) return pedal();
    return scan(steps.at === "finish" ? [controls.pop(), ...controls] : controls, pedal);
  }

  function hear(word) {
    if (find("dialog[open]") || steps.at === "none") return;
    if (isTaking() || (word === "capture" && steps.next.examines)) pedal();
  }

  const choose = (side) => () => steps.at !== "finish" && steps.choose(side);
  listenForKeys(press, { r: choose("right"), l: choose("left") });
  offerVoice(find("#voice"), hear);
}

/** Mark each control in turn, and then none. Returns what to do when the pedal is let go. */
function scan(controls, onShortPress) {
  let steps = 0;
  let marked;
  const timer = setInterval(() => {
    marked?.classList.remove("scanned");
    marked = controls[steps++ % (controls.length + 1)];
    marked?.classList.add("scanned");
    marked?.scrollIntoView({ block: "nearest" });
  }, HOLD_MS);
  return (isLetGo) => {
    clearInterval(timer);
    marked?.classList.remove("scanned");
    if (isLetGo && steps === 0) onShortPress();
    else if (isLetGo) marked?.click();
  };
}

/** Voice is off on every new page: a microphone is never opened unasked. */
function offerVoice(button, onCommand) {
  let voice;

  function show(words, isOn) {
    find("span", button).textContent = words;
    button.ariaPressed = String(isOn);
  }
  function switchOff(reason) {
    voice.close();
    voice = undefined;
    show(gettext("Voice"), false);
    if (reason) notify("voice", reason);
    else dismiss("voice");
  }
  function onListening() {
    show(gettext("Listening"), true);
    notify("voice", gettext('Say "capture" or "stop", with a short pause before and after. No sound is stored.'), { tone: "finding" });
  }

  button.onclick = () => {
    if (voice) return switchOff();
    show(gettext("Voice"), true);
    voice = listen({ onCommand, onListening, onUnavailable: switchOff });
  };
}
