// The hands-free key. A USB foot pedal is a keyboard with one key.

import { findAll } from "./dom.js";
import { gettext } from "./gettext.js";

const STORED = "umbo.pedal";
const RESERVED = ["Tab", "Escape", "Shift", "Control", "Alt", "Meta"];
const TYPING = 'textarea, input:not([type="checkbox"], [type="radio"], [type="range"])';
const CONTROLS = "a, button, input, select, summary";

const pedalKey = () => localStorage.getItem(STORED) ?? " ";

function showKey() {
  for (const label of findAll("[data-pedal]")) label.textContent = pedalKey() === " " ? gettext("Space") : pedalKey();
}

export function learnPedal(button) {
  const words = button.textContent;
  const stop = () => Object.assign(button, { textContent: words, onkeydown: null });
  button.onblur = stop;
  button.onclick = () => {
    button.focus();
    button.textContent = gettext("Press the pedal or key now");
    button.onkeydown = (event) => {
      if (RESERVED.includes(event.key)) return stop();
      event.preventDefault();
      button.addEventListener("keyup", (released) => released.preventDefault(), { once: true });
      localStorage.setItem(STORED, event.key);
      showKey();
      stop();
    };
  };
}

/**
 * Call `onPedal` for the pedal's key, and `shortcuts[key]` for others. A control that was reached with Tab keeps
 * Space and Enter. One that was merely clicked does not, or the pedal would untick the diagnosis just given.
 * A space means nothing at the start of a name, so there it is the pedal too. `onPedal` may return a function, which is
 * called with true when the pedal is let go, and with false if the window is left first.
 */
export function listenForKeys(onPedal, shortcuts) {
  let isTabbing = false;
  let swallowed;
  addEventListener("pointerdown", () => (isTabbing = false));
  let onRelease;
  const release = (isLetGo) => {
    if (typeof onRelease === "function") onRelease(isLetGo);
    onRelease = undefined;
  };
  addEventListener("blur", () => release(false));
  addEventListener("keyup", (event) => {
    if (event.key === swallowed) event.preventDefault();
    if (event.key === pedalKey()) release(true);
  });
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    swallowed = undefined;
    if (key === "Tab") isTabbing = true;
    const isBlank = key === " " && target.matches('[name="name"]') && !target.value;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest(isBlank ? "dialog" : `dialog, ${TYPING}`)) return;
    if (isTabbing && !isBlank && target.closest(CONTROLS) && (/^( |Enter|Arrow.*)$/.test(key) || target.matches("select"))) return;
    const action = key === pedalKey() ? onPedal : !target.matches("select") && shortcuts[key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    swallowed = key;
    if (event.repeat) return;
    release(false);
    onRelease = action();
  });
}

showKey();
