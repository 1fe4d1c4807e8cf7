// New files in the folder that a Wi-Fi camera saves to. See clinic/screening/camera_folder.py.

import { request } from "../api.js";
import { find, sleep } from "../dom.js";
import { gettext } from "../gettext.js";
import { dismiss, notify } from "../notices.js";

const STORED = "umbo.camera-folder";
const POLL_MS = 500;
const PATIENCE_S = 30;

/** `offer(file, id)` asks which ear a file shows, and adds it. It is false if it could not ask. Returns what starts the watching. */
export function watchFolder(draft, steps, offer) {
  const button = find("#watch-folder");
  if (!button) return;
  const visit = draft.isAmendment ? draft.key : draft.visit;
  const answered = [];
  let isOn, begin;

  function turn(on) {
    [isOn, begin, steps.usesCamera, button.hidden] = [on, on, !on, on];
    find('[data-do="record"]').disabled = on;
    if (on) sayWatching();
    else dismiss("folder");
    steps.show();
  }

  function choose(on) {
    localStorage.setItem(STORED, on);
    turn(on);
  }

  function sayWatching(text = gettext("New pictures in the camera folder are offered here."), tone = "finding") {
    notify("folder", text, { tone, lasting: true, actions: { [gettext("Stop watching")]: () => choose(false) } });
  }

  async function look() {
    const answer = await request("/camera-folder/offers", { visit, begin, answered }, { patience_s: PATIENCE_S });
    begin = false;
    if (!isOn) return;
    if (answer.is_taken) {
      turn(false);
      const actions = { [gettext("Watch the camera folder")]: () => choose(true) };
      return notify("folder", gettext("The camera folder is now watched for another visit."), { actions });
    }
    sayWatching();
    if (!answer.offer || find("dialog[open]")) return;
    const { id, name, problem } = answer.offer;
    if (problem) notify("action", `${name}: ${problem}`, { tone: "alert" });
    else if (!(await offer(new File([await request(`/camera-folder/offers/${id}`, undefined, { read: "blob" })], name), id))) return;
    answered.push(id);
  }

  // A paired phone has a camera of its own, so it watches only when told to.
  turn(JSON.parse(localStorage.getItem(STORED) ?? location.protocol === "http:"));
  (async function keepLooking() {
    for (; ; await sleep(POLL_MS)) {
      if (isOn) await look().catch(({ message }) => isOn && sayWatching(message, "caution"));
    }
  })();
  return () => choose(true);
}
