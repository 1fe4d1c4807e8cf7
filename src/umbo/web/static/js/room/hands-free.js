// The pedal and the spoken words.

import { find } from "../dom.js";
import { gettext } from "../gettext.js";
import { dismiss, notify } from "../notices.js";
import { listenForKeys } from "../pedal.js";
import { listen } from "../voice/voice.js";

export function handsFree(steps) {
  const isTaking = () => ["live", "recording"].includes(steps.mode);

  function pedal() {
    if (steps.at === "none") find(".sides button").focus();
    else if (isTaking() || !steps.isSettling) steps.next.act?.();
  }

  function hear(word) {
    if (find("dialog[open]")) return;
    if (isTaking() || (word === "capture" && steps.next.examines)) pedal();
  }

  const choose = (side) => () => steps.at !== "finish" && steps.choose(side);
  listenForKeys(pedal, { r: choose("right"), l: choose("left") });
  offerVoice(find("#voice"), hear);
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
