// The examination room. A button's `data-go` names a step, and its `data-do` an action.

import "../components/answer.js";
import "../components/viewer.js";
import { CONFLICT } from "../api.js";
import { ask, find } from "../dom.js";
import { valuesOf } from "../forms.js";
import { go, notify, reload } from "../notices.js";
import { startOutbox } from "../outbox/outbox.js";
import { corrections } from "./corrections.js";
import { Entries } from "./entries.js";
import { takeFiles } from "./files.js";
import { finishing } from "./finishing.js";
import { handsFree } from "./hands-free.js";
import { captureOf, OTHER, Steps } from "./steps.js";
import { Visit } from "./visit.js";

const room = find("#room");
const visit = new Visit(room.dataset);
const entries = new Entries(visit);
const steps = new Steps();

const actions = {
  retake: () => steps.examine(steps.at),
  cancel: () => steps.open(steps.at),
  record: () => steps.record(),
  ...takeFiles(steps),
  ...corrections(visit, entries, steps),
  ...finishing(visit, entries, steps),
};

room.addEventListener("click", async ({ target, detail: clicks }) => {
  const button = target.closest("button");
  if (!button || clicks > 1) return; // the second half of a double click would hit whatever took the button's place
  try {
    if (button.id === "primary") await steps.next.act?.();
    else if (button.dataset.go) await steps.choose(button.dataset.go);
    else if (button.dataset.do) await actions[button.dataset.do](button);
  } catch (problem) {
    if (problem.status !== CONFLICT) notify("action", problem.message, { tone: "alert" });
  }
});

visit.addEventListener("changed", () => steps.show());
visit.addEventListener("outdated", ({ detail: notice }) => {
  entries.forget();
  reload(notice, "caution");
});
addEventListener("beforeunload", (event) => (entries.hasUnsent || steps.mode === "recording") && event.preventDefault());

handsFree(steps);
const asked = visit.id && ["right", "left", "finish"].find((step) => location.hash === `#${step}`);
await steps.open(asked || Object.keys(OTHER).find(captureOf) || (visit.isSaved ? "right" : "none"));
if (visit.isSaved) {
  if (await ask(find("#author"))) visit.author = valuesOf(find("#author form"));
  else go(`/visits/${visit.id}`);
}
startOutbox({ visit, onSent: () => steps.show(), onDelayed: () => steps.showDelays() });
