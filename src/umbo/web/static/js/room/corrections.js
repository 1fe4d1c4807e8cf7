// What can be done to an ear's captures, diagnosis and tests.

import { request } from "../api.js";
import { openEditor } from "../components/editor.js";
import { ask, find } from "../dom.js";
import { clear, fill, say, valuesOf } from "../forms.js";
import { gettext } from "../gettext.js";
import { hasWaiting } from "../outbox/outbox.js";
import { formOf } from "./draft.js";
import { captureOf, isAnswered, OTHER, stateOf } from "./steps.js";

const LARGEST_CURVE_BYTES = 1_000_000; // the server refuses more, so there is no need to keep it

export function corrections(draft, steps) {
  function exchange(entry) {
    const forms = Object.keys(OTHER).map((side) => formOf(`${side}.${entry}`));
    const values = forms.map(valuesOf);
    for (const form of forms) fill(form, values.pop());
  }

  return {
    edit() {
      const [side, { capture, excerpt }] = [steps.at, stateOf(steps.at)];
      const ids = {}; // so that a second try at the same part stores it once
      async function read(part) {
        const id = (ids[JSON.stringify(part)] ??= crypto.randomUUID());
        const stored = await request(`/captures/${capture}/excerpt`, { ...draft.reference, id, side, excerpt: part });
        await steps.showStored({ id, side }, stored);
      }
      openEditor(capture, side, read, excerpt && JSON.parse(excerpt));
    },

    async side() {
      const [side, other] = [steps.at, OTHER[steps.at]];
      find('#wrong-side [value="move-all"]').hidden = !isAnswered(side) || isAnswered(other);
      const choice = await ask(find("#wrong-side"));
      if (!choice) return;
      if (hasWaiting()) throw new Error(gettext("A capture is not stored yet. Correct the side once it is."));
      await draft.send(); // without Umbo, the pictures would stay where they are while the forms move
      if (choice !== "move") exchange("findings");
      if (choice === "swap") {
        exchange("tympanogram");
        exchange("hearing");
        for (const [from, to] of Object.entries(OTHER)) {
          for (const whole of stateOf(from).wholes.split(" ").filter(Boolean)) draft.sides[whole] = to;
          draft.chosen[to] = captureOf(from) || null;
        }
      } else draft.sides[stateOf(side).whole] = other;
      if (choice !== "move" && "answered" in stateOf(side)) draft.released.add(other);
      if (choice !== "move" && "answered" in stateOf(other)) draft.released.add(side);
      await draft.changed();
      await steps.open(other);
    },

    async remove() {
      const capture = captureOf(steps.at);
      if (!(await ask(find("#remove")))) return;
      draft.removed.push(capture);
      await draft.changed();
    },

    choose({ value }) {
      draft.chosen[steps.at] = value;
      return draft.changed();
    },

    reveal({ form }) {
      if (!isAnswered(steps.at)) return say(form, gettext('Choose a condition, or "Drum not seen".'));
      draft.released.add(steps.at);
      return draft.changed();
    },

    curve({ form }) {
      const input = find('[type="file"]', form);
      input.onchange = async () => {
        const [file] = input.files;
        const bytes = new Uint8Array(await file.slice(0, LARGEST_CURVE_BYTES + 1).arrayBuffer());
        const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
        const high_tone = form.high_tone.checked;
        clear(form);
        fill(form, { high_tone, file: JSON.stringify({ name: file.name, content }) });
        draft.changed();
      };
      input.click();
    },

    "clear-trace"({ form }) {
      clear(form);
      return draft.changed();
    },
  };
}
