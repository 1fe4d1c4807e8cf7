// Lines under the masthead. Each has a key, so that a later one about the same thing replaces it.

import { element, find } from "./dom.js";
import { gettext } from "./gettext.js";

const CARRIED = "umbo.notice";
const shown = new Map();

/** `actions` maps each button's words to what it does. A notice that is `lasting` cannot be dismissed. */
export function notify(key, text, { tone = "caution", actions = {}, lasting = false } = {}) {
  if (shown.get(key)?.firstChild.textContent === text) return;
  dismiss(key);
  const buttons = Object.entries(lasting ? actions : { ...actions, [gettext("Dismiss")]: () => dismiss(key) }).map(
    ([words, onclick]) => element("button", { type: "button", className: "button", onclick }, words),
  );
  shown.set(key, element("div", { className: `notice ${tone}` }, element("p", {}, text), ...buttons));
  find("#notices").append(shown.get(key));
}

export function dismiss(key) {
  shown.get(key)?.remove();
  shown.delete(key);
}

/** Open another page, and say something there. */
export function go(url, notice) {
  if (notice) sessionStorage.setItem(CARRIED, notice);
  location.assign(url);
}

const carried = sessionStorage.getItem(CARRIED);
sessionStorage.removeItem(CARRIED);
if (carried) notify("carried", carried, { tone: "good" });
