// What can be done to an ear's captures and tympanogram.

import { request } from "../api.js";
import { openEditor } from "../components/editor.js";
import { ask, find } from "../dom.js";
import { attempt, clear } from "../forms.js";
import { gettext } from "../gettext.js";
import { hasWaiting } from "../outbox/outbox.js";
import { captureOf, OTHER } from "./steps.js";

export function corrections(visit, entries, steps) {
  return {
    edit() {
      const [side, capture] = [steps.at, captureOf(steps.at)];
      openEditor(capture, side, (excerpt) =>
        visit.change((reference) => request(`/captures/${capture}/excerpt`, { ...reference, id: crypto.randomUUID(), side, excerpt })),
      );
    },

    async side() {
      const [capture, other] = [captureOf(steps.at), OTHER[steps.at]];
      const isTicked = (side) => Boolean(find(`[data-entry="${side}.findings"] input:checked`));
      find('#wrong-side [value="move-all"]').hidden = !isTicked(steps.at) || isTicked(other);
      const choice = await ask(find("#wrong-side"));
      if (choice === "move") await visit.post(`/captures/${capture}/side`, { side: other });
      else if (choice) {
        if (hasWaiting()) throw new Error(gettext("A capture is not stored yet. Correct the side once it is."));
        await entries.storeAll();
        await steps.open(other);
        await (choice === "swap" ? visit.post("/room/swap") : visit.post(`/captures/${capture}/side`, { side: other, with_findings: true }));
      }
      if (choice) await steps.open(other);
    },

    async remove() {
      const capture = captureOf(steps.at);
      if (await ask(find("#remove"))) await visit.post(`/captures/${capture}/remove`);
    },

    choose: ({ value }) => visit.post("/room/entries", { [steps.at]: { chosen_capture: value } }),

    curve({ form }) {
      const [side, input] = [steps.at, find('[type="file"]', form)];
      input.onchange = () =>
        attempt(form, async () => {
          const body = new FormData();
          body.set("file", input.files[0]);
          input.value = "";
          await visit.change((reference) => {
            body.set("change", JSON.stringify({ ...reference, side, high_tone: form.high_tone.checked }));
            return request("/room/curve", body);
          });
          clear(form);
          entries.forget(form);
        });
      input.click();
    },

    "clear-trace"({ form }) {
      clear(form);
      find("[data-live]", form).classList.add("cleared"); // an amendment stores it only later
      entries.touch(form);
    },
  };
}
