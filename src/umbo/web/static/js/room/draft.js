// The visit as this page shows it: its forms, and what was done to its captures. The draft is kept in the browser until
// the server has it, and is always sent whole, so sending it again does no harm. See clinic/records/drafts.py.
//
// A form's `data-entry` is where its values go in the draft, such as "left.findings".

import { CONFLICT, GONE, PERSON, Problem, request } from "../api.js";
import { find, findAll, inTurn } from "../dom.js";
import { fill, say, valuesOf } from "../forms.js";
import { gettext } from "../gettext.js";
import { dismiss, notify } from "../notices.js";
import * as drafts from "../outbox/drafts.js";
import { update } from "../update.js";

const PATIENCE_S = 30;
const RETRY_MS = 2000;
const TYPING_PAUSE_MS = 800;

export const formOf = (entry) => find(`[data-entry="${entry}"]`);
const valuesFor = (form, draft) => form.dataset.entry.split(".").filter(Boolean).reduce((within, key) => (within[key] ??= {}), draft);

/** Carries on with the draft that an earlier page left of this visit, if there is one. */
export async function openDraft(room) {
  const visit = room.dataset.visit || new URLSearchParams(location.search).get("visit");
  for (const kept of drafts.keys().map(drafts.get)) {
    const fits = kept?.visit === visit && drafts.isOwn(kept) && Boolean(kept.isAmendment) === "amending" in room.dataset;
    if (fits && (await drafts.hold(kept.key))) return new Draft(room.dataset, kept);
  }
  const draft = new Draft(room.dataset);
  drafts.hold(draft.key);
  return draft;
}

/** Fires "shown" when the page has taken in the server's answer. */
class Draft extends EventTarget {
  #inTurn = inTurn();
  #edit; #content; #timer; #queued;
  #wholeEdit; // the latest of which the server has everything
  #recordedEdit; // the latest of which it has all but a new patient's details, so that anyone may carry on
  #isOver = false;

  sides = {};
  removed = [];
  chosen = {};
  /** Ears whose diagnosis is whole, so that sending it may show a hidden reading. */
  released = new Set();
  isInMemoryOnly = false;

  constructor({ visit, version, amending }, kept) {
    super();
    this.key = kept?.key ?? crypto.randomUUID();
    this.visit = kept?.visit ?? (visit || crypto.randomUUID().replaceAll("-", ""));
    this.version = Number(version);
    this.#edit = kept?.edit ?? 0;
    this.isAmendment = amending !== undefined;
    this.isResumed = Boolean(kept);
    this.isRestored = Boolean(kept?.held);
    if (this.isRestored) this.#restore(kept);
    for (const form of findAll("[data-entry]")) {
      form.addEventListener("input", ({ target }) => {
        if (target.name) this.keep();
        if (target.matches("textarea")) this.#sendLater(TYPING_PAUSE_MS);
      });
      form.addEventListener("change", ({ target }) => target.name && this.changed());
      form.addEventListener("submit", (event) => event.preventDefault());
    }
  }

  get reference() {
    return { visit: this.visit, version: this.version, key: this.key, person: PERSON };
  }

  /** Put what the page shows now into the browser's storage, and return it. */
  keep() {
    const isHeld = (side) => find("[data-holds]", formOf(`${side}.findings`)) && !this.released.has(side);
    const content = { sides: this.sides, removed: this.removed, chosen: this.chosen, held: ["right", "left"].filter(isHeld) };
    for (const form of findAll("[data-entry]")) Object.assign(valuesFor(form, content), valuesOf(form));
    for (const form of findAll("#save, #author form")) Object.assign(content, valuesOf(form));
    if (JSON.stringify(content) !== this.#content) [this.#content, this.#edit] = [JSON.stringify(content), this.#edit + 1];
    const reference = { ...this.reference, edit: this.#edit, person: this.#edit === this.#recordedEdit ? "" : PERSON };
    const draft = { ...reference, ...JSON.parse(this.#content), isAmendment: this.isAmendment };
    if (this.#isOver) return draft;
    this.isInMemoryOnly = !drafts.put(this.#edit === this.#wholeEdit ? reference : draft);
    history.replaceState(null, "", (this.version ? `/visits/${this.visit}/examine` : `/?visit=${this.visit}`) + location.hash);
    return draft;
  }

  /** Keep it and send it. If that fails, a notice says so. */
  async changed() {
    this.keep();
    await this.send().catch((problem) => {
      if (!(problem instanceof Problem)) throw problem;
    });
  }

  /** Resolves to the problem of each form at fault, once the page shows the answer. */
  send() {
    this.#queued ??= this.#inTurn(async () => {
      this.#queued = undefined;
      if (this.#isOver) return {};
      const [draft, released] = [this.keep(), [...this.released]];
      const answer = await request("/room/draft", draft, { patience_s: PATIENCE_S }).catch((problem) => this.#report(problem));
      dismiss("draft");
      dismiss("red-flag");
      delete find("#room").dataset.behind;
      if (answer.go) return this.#end(answer);
      this.version = answer.version;
      if (answer.is_whole) this.#wholeEdit = draft.edit;
      if (!(this.isAmendment || draft.confirm || draft.held.length || Object.keys(answer.problems).length)) this.#recordedEdit = draft.edit;
      update(answer);
      for (const side of released) this.released.delete(side);
      for (const form of findAll("[data-entry]:has(.problem)")) say(form, answer.problems[form.dataset.entry]);
      this.keep();
      this.dispatchEvent(new Event("shown"));
      return answer.problems;
    });
    return this.#queued;
  }

  save() {
    return this.#inTurn(async () => {
      if (this.#isOver) return;
      const [room, focused] = [find("#room"), document.activeElement];
      room.inert = true; // an edit made now would not be in what is saved
      try {
        this.#end(await request("/room/save", this.keep(), { patience_s: PATIENCE_S }));
      } catch (problem) {
        room.inert = false;
        focused.focus();
        throw problem;
      }
    });
  }

  discard() {
    return this.#inTurn(async () => {
      const answer = await request("/room/discard", this.reference, { patience_s: PATIENCE_S });
      this.#end(this.isAmendment ? { go: `/visits/${this.visit}` } : answer);
    });
  }

  #restore(kept) {
    for (const name of ["version", "sides", "removed", "chosen"]) this[name] = kept[name];
    this.released = new Set(["right", "left"].filter((side) => !kept.held.includes(side)));
    for (const form of findAll("[data-entry]")) fill(form, valuesFor(form, kept));
    for (const form of findAll("#save, #author form")) fill(form, kept);
    const { key, visit, version, person, edit, isAmendment, ...content } = kept;
    this.#content = JSON.stringify(content);
  }

  #end(answer) {
    this.#isOver = true;
    drafts.remove(this.key);
    update(answer);
    return {};
  }

  #sendLater(delay_ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.changed(), delay_ms);
  }

  #report(problem) {
    const said = { problem: problem.message };
    find("#room").dataset.behind = ""; // the steps on the page no longer follow from its entries
    if (find(".flags :checked") && !find(".same-day")) {
      // The server would have shown it.
      notify("red-flag", gettext("Needs same-day medical assessment, whatever the picture shows"), { tone: "alert", lasting: true });
    } else dismiss("red-flag");
    if ([CONFLICT, GONE].includes(problem.status)) {
      const reload = () => this.#end({ go: problem.status === GONE ? "/" : `/visits/${this.visit}` });
      const text = gettext("%(problem)s Your last entries here are not stored. Reload to drop them and see the visit as it is now.", said);
      notify("draft", text, { tone: "alert", lasting: true, actions: { [gettext("Reload")]: reload } });
    } else {
      const text = this.isInMemoryOnly
        ? gettext("Your entries are not stored yet. %(problem)s Keep this page open.", said)
        : gettext("Your entries are not stored yet. %(problem)s They wait in this browser.", said);
      notify("draft", text, { lasting: true });
      if (problem.isPassing) this.#sendLater(RETRY_MS);
    }
    throw problem;
  }
}
