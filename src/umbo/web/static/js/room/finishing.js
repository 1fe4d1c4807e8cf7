// The last step: name the patient and the examiner, settle the next step, and save.

import { request } from "../api.js";
import { ask, find, findAll } from "../dom.js";
import { attempt, clear, valuesOf } from "../forms.js";
import { gettext } from "../gettext.js";
import { hasWaiting } from "../outbox/outbox.js";
import { updateFromLatest } from "../update.js";
import { formOf } from "./draft.js";

const EXAMINER = "umbo.examiner";
const STILL_WAITING = gettext("A capture is not stored yet. Wait for it, or discard it in the notice above.");

export function finishing(draft, steps) {
  const [person, saving, { examiner }, { patient_id }] = ["#new-patient", "#save", "#examiner", "#patient-id"].map((id) => find(id));
  const showMatches = updateFromLatest();

  function showPatient() {
    const shown = find("#patient [data-patient]")?.dataset.patient;
    person.hidden = Boolean(patient_id.value);
    find("#patient").hidden = !person.hidden || shown !== patient_id.value;
  }

  function choose(id) {
    if (patient_id.value) find('[name="research_consent"]').checked = false; // it was the other patient's
    patient_id.value = id;
    clear(person);
    find(".born").replaceChildren();
    person.oninput(); // nothing typed, so no matches
    showPatient();
  }

  function need(input, problem) {
    input.focus();
    throw new Error(problem);
  }

  async function save() {
    const { name, identifier, birth_date } = person.elements;
    if (hasWaiting()) throw new Error(STILL_WAITING);
    if (!person.hidden && !(name.value + identifier.value).trim()) need(name, gettext("Enter the patient's name or number."));
    if (!person.hidden && !birth_date.validity.valid) need(birth_date, gettext("Complete the birth date, or clear it."));
    if (!examiner.value.trim()) need(examiner, gettext("Enter who examined."));
    for (const [entry, problem] of Object.entries(await draft.send())) {
      await show(formOf(entry));
      throw new Error(problem);
    }
    await draft.save();
    if (!draft.isAmendment) localStorage.setItem(EXAMINER, examiner.value);
  }

  async function show(form) {
    await steps.open(form.closest("[data-step]").dataset.step);
    form.closest("details")?.setAttribute("open", "");
    form.scrollIntoView({ block: "center" });
  }

  examiner.value ||= localStorage.getItem(EXAMINER) ?? "";
  steps.onFinish = () => matchMedia("(hover: hover)").matches && person.elements.name.focus();
  person.oninput = () => {
    const { name, identifier } = valuesOf(person);
    showMatches(request("/patients/search", { query: `${name} ${identifier}`, to_choose: true })).catch(() => {});
  };
  find(".finish").onkeydown = (event) => {
    if (event.key !== "Enter" || !event.target.matches(".field input")) return;
    event.preventDefault();
    (examiner.value.trim() ? find(".primary", saving) : examiner).focus();
  };
  // Before the draft is kept. An overrule replaces the steps that are on the screen as it is entered, and no later ones.
  find("#overrule")?.addEventListener("input", ({ currentTarget: { elements }, target }) => {
    elements.replaces.value = find("#plan").dataset.replaceable;
    if (target.name === "action" && elements.by) elements.by.value ||= find("#author [name=by]")?.value ?? examiner.value;
  }, { capture: true });
  saving.elements.confirm?.addEventListener("change", () => draft.changed()); // it can change the step
  saving.onsubmit = (event) => {
    event.preventDefault();
    attempt(saving, save);
  };
  draft.addEventListener("shown", showPatient);
  showPatient();
  if (draft.isRestored) person.elements.birth_date.dispatchEvent(new Event("input", { bubbles: true }));

  return {
    async patient({ value }) {
      choose(value);
      await draft.send().catch((problem) => {
        choose(""); // a patient whom the page cannot show must not be saved
        draft.changed();
        throw problem;
      });
      find("#patient button")?.focus();
    },

    "show-step"() {
      const [highest] = findAll(".question:has([data-asked]), #next-step").sort((one, other) => one.offsetTop - other.offsetTop);
      highest.scrollIntoView({ block: "start" });
      find("#next-step").focus({ preventScroll: true });
    },

    "other-patient"() {
      choose("");
      draft.changed();
      person.elements.name.focus();
    },

    async discard() {
      if (hasWaiting()) throw new Error(STILL_WAITING);
      if (await ask(find("#discard"))) await draft.discard();
    },
  };
}
