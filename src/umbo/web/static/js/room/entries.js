// The room's forms. A draft stores each as it changes; an amendment stores them together, as one.
// A form's `data-entry` is where its values go in the request, such as "left.findings".

import { CONFLICT, Problem } from "../api.js";
import { find, findAll } from "../dom.js";
import { say, valuesOf } from "../forms.js";
import { gettext } from "../gettext.js";
import { dismiss, notify } from "../notices.js";

const RETRY_MS = 2000;
const TYPING_PAUSE_MS = 800;

export class Entries {
  #visit; #timer;
  #unsent = new Map(); // each form, with a token of its latest edit

  constructor(visit) {
    this.#visit = visit;
    for (const form of findAll("[data-entry]")) {
      form.oninput = ({ target }) => {
        if (!target.name) return;
        this.#unsent.set(form, Symbol());
        if (target.matches("textarea")) this.#storeLater(TYPING_PAUSE_MS);
      };
      form.onchange = ({ target }) => target.name && this.touch(form);
      form.onsubmit = (event) => {
        event.preventDefault();
        if (find("[data-holds]", form)) this.#reveal(form);
      };
    }
  }

  get hasUnsent() {
    return this.#unsent.size > 0;
  }

  touch(form) {
    this.#unsent.set(form, Symbol());
    if (this.#storesItself(form)) this.#storeAlone(form);
  }

  forget(...forms) {
    for (const form of forms.length ? forms : [...this.#unsent.keys()]) this.#unsent.delete(form);
  }

  /** Store all that is unsent. When a draft's form is at fault, the Problem names it as `form`. */
  async storeAll(more) {
    if (this.#visit.isSaved) return this.#store([...this.#unsent.keys()], more);
    for (const form of [...this.#unsent.keys()]) {
      await this.#store([form]).catch((problem) => {
        say(form, problem.message);
        throw Object.assign(problem, { form });
      });
    }
    return this.#store([], more);
  }

  /** A diagnosis that will reveal the reading is held until it is whole. */
  #storesItself(form) {
    return !this.#visit.isSaved && !find("[data-holds]", form);
  }

  #reveal(form) {
    const { conditions, drum_not_seen } = valuesOf(form);
    if (conditions.length || drum_not_seen) this.#storeAlone(form);
    else say(form, gettext('Choose a condition, or "Drum not seen".'));
  }

  #storeLater(delay_ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      for (const form of [...this.#unsent.keys()]) if (this.#storesItself(form)) this.#storeAlone(form);
    }, delay_ms);
  }

  async #storeAlone(form) {
    try {
      await this.#store([form]);
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      if (problem.status === CONFLICT) return this.forget(form); // the notice says so, and a reload must not be held up
      if (!problem.isPassing || !this.#storesItself(form)) return say(form, problem.message);
      const text = gettext("Your entries are not stored yet. %(problem)s Keep this page open.", { problem: problem.message });
      notify("entries", text, { lasting: true });
      this.#storeLater(RETRY_MS);
    }
  }

  async #store(forms, more = {}) {
    const edits = forms.map((form) => this.#unsent.get(form));
    const body = {};
    for (const form of forms) {
      const path = form.dataset.entry.split(".").filter(Boolean);
      Object.assign(path.reduce((within, key) => (within[key] ??= {}), body), valuesOf(form));
    }
    const answer = await this.#visit.post("/room/entries", { ...body, ...more });
    forms.forEach((form, index) => {
      say(form);
      if (this.#unsent.get(form) === edits[index]) this.#unsent.delete(form);
    });
    dismiss("entries");
    return answer;
  }
}
