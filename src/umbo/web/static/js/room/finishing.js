// The last step: name the patient and the examiner, and save.

import { request } from "../api.js";
import { ask, find } from "../dom.js";
import { attempt, clear, valuesOf } from "../forms.js";
import { gettext } from "../gettext.js";
import { carry, go } from "../notices.js";
import { hasWaiting } from "../outbox/outbox.js";
import { update, updateFromLatest } from "../update.js";
import { keepTyped } from "./new-patient.js";

const EXAMINER = "umbo.examiner";
const STILL_WAITING = gettext("A capture is not stored yet. Wait for it, or discard it in the notice above.");

export function finishing(visit, entries, steps) {
  const [person, saving, { examiner }] = [find("#new-patient"), find("#save"), find("#examiner")];
  const showMatches = updateFromLatest();
  const forgetTyped = keepTyped(person, visit);

  function showChosen() {
    person.hidden = true;
    find("#patient").hidden = false;
    find(".born").replaceChildren();
    clear(person);
    person.oninput(); // nothing typed, so no matches
    forgetTyped();
  }

  function need(input, problem) {
    input.focus();
    throw new Error(problem);
  }

  async function save() {
    const details = person.hidden ? undefined : valuesOf(person);
    const { name, birth_date } = person.elements;
    if (hasWaiting()) throw new Error(STILL_WAITING);
    if (details && !(details.name + details.identifier).trim()) need(name, gettext("Enter the patient's name or number."));
    if (details && !birth_date.validity.valid) need(birth_date, gettext("Complete the birth date, or clear it."));
    if (!examiner.value.trim()) need(examiner, gettext("Enter who examined."));
    const { notice } = await entries.storeAll({ examiner: examiner.value, new_patient: details }).catch(showFaultyForm);
    showChosen();
    if (visit.isSaved) {
      if (notice) carry(notice, "caution");
      return go(`/visits/${visit.id}`);
    }
    localStorage.setItem(EXAMINER, examiner.value);
    update(await visit.post("/room/save", valuesOf(saving)));
  }

  async function showFaultyForm(problem) {
    const step = problem.form?.closest("[data-step]").dataset.step;
    if (step && step !== "finish") {
      await steps.open(step);
      problem.form.closest("details")?.setAttribute("open", "");
      problem.form.scrollIntoView({ block: "center" });
    }
    throw problem;
  }

  examiner.value ||= localStorage.getItem(EXAMINER) ?? "";
  steps.onFinish = () => matchMedia("(hover: hover)").matches && person.elements.name.focus();
  person.onsubmit = (event) => event.preventDefault();
  person.oninput = () => {
    const { name, identifier } = valuesOf(person);
    showMatches(request("/patients/search", { query: `${name} ${identifier}`, to_choose: true })).catch(() => {});
  };
  if (!person.hidden) {
    find("#patient").hidden = true;
    if (Object.values(valuesOf(person)).some(Boolean)) person.elements.birth_date.dispatchEvent(new Event("input", { bubbles: true }));
  }
  saving.onsubmit = (event) => {
    event.preventDefault();
    attempt(saving, save);
  };

  return {
    async patient({ value }) {
      await visit.post("/room/entries", { patient_id: value });
      showChosen();
      find("#patient button").focus();
    },

    "other-patient"() {
      find("#patient").hidden = true;
      person.hidden = false;
      person.elements.name.focus();
    },

    async discard() {
      if (hasWaiting()) throw new Error(STILL_WAITING);
      if (!(await ask(find("#discard")))) return;
      const answer = await visit.post("/room/discard");
      entries.forget();
      forgetTyped();
      update(answer);
    },
  };
}
