// The examination room. A button's `data-go` names a step, and its `data-do` an action.

import "../components/answer.js";
import "../components/viewer.js";
import { ask, find } from "../dom.js";
import { gettext } from "../gettext.js";
import { beforeSwitching } from "../lock.js";
import { go, notify } from "../notices.js";
import { startOutbox, waitingFor } from "../outbox/outbox.js";
import { corrections } from "./corrections.js";
import { openDraft } from "./draft.js";
import { takeFiles } from "./files.js";
import { finishing } from "./finishing.js";
import { handsFree } from "./hands-free.js";
import { captureOf, OTHER, Steps } from "./steps.js";

const room = find("#room");
const draft = await openDraft(room);
const steps = new Steps(draft);

const actions = {
  retake: () => steps.examine(steps.at),
  cancel: () => steps.open(steps.at),
  record: () => steps.record(),
  ...takeFiles(steps, draft),
  ...corrections(draft, steps),
  ...finishing(draft, steps),
};

room.addEventListener("click", async ({ target, detail: clicks }) => {
  const button = target.closest("button");
  if (!button || clicks > 1) return; // the second half of a double click would hit whatever took the button's place
  try {
    if (button.id === "primary") await steps.next.act?.();
    else if (button.dataset.go) await steps.choose(button.dataset.go);
    else if (button.dataset.do) await actions[button.dataset.do](button);
  } catch (problem) {
    notify("action", problem.message, { tone: "alert" });
  }
});

draft.addEventListener("shown", () => steps.show());
addEventListener("beforeunload", (event) => (draft.isInMemoryOnly || steps.mode === "recording") && event.preventDefault());

beforeSwitching(async () => draft.version && draft.changed());
handsFree(steps);
await startOutbox({ draft, onSent: (capture, answer) => steps.showStored(capture, answer), onChange: () => steps.show() });
const asked = (draft.version || draft.isResumed) && ["right", "left", "finish"].find((step) => location.hash === `#${step}`);
await steps.open(asked || Object.keys(OTHER).find((side) => captureOf(side) || waitingFor(side)) || (draft.isAmendment ? "right" : "none"));
if (draft.isRestored) draft.changed();
if (draft.isAmendment) {
  if (draft.isRestored) notify("restored", gettext("This amendment was begun earlier, and is not saved yet. Check it, or discard it."));
  if (!(await ask(find("#author")))) go(`/visits/${draft.visit}`);
}
