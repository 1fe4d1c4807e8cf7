// A form's values as JSON, and its line for problems.

import { find } from "./dom.js";
import { gettext } from "./gettext.js";

/** Checkboxes with a value make a list, and those without a boolean. An empty menu or date is null.
 *  A control with `data-within` goes into an object of that name. */
export function valuesOf(form) {
  const values = {};
  for (const control of form.elements) {
    const { name, type, value, checked } = control;
    if (!name) continue;
    if (control.dataset.within) (values[control.dataset.within] ??= {})[name] = value;
    else if (type === "checkbox" && control.hasAttribute("value")) values[name] = [...(values[name] ?? []), ...(checked ? [value] : [])];
    else if (type === "checkbox") values[name] = checked;
    else if (type === "radio") values[name] = checked ? value : (values[name] ?? null);
    else values[name] = value === "" && ["date", "select-one"].includes(type) ? null : value;
  }
  return values;
}

/** The reverse of `valuesOf`. A part that it fills is opened. */
export function fill(form, values) {
  for (const control of form.elements) {
    if (!(control.name in values)) continue;
    const value = values[control.name];
    const isTick = ["checkbox", "radio"].includes(control.type);
    if (isTick) control.checked = value === true || [value].flat().includes(control.value);
    else control.value = value ?? "";
    if (isTick ? control.checked : control.value) control.closest("details")?.setAttribute("open", "");
  }
}

export function clear(form) {
  for (const input of form.querySelectorAll("input, select")) {
    if (["checkbox", "radio"].includes(input.type)) input.checked = false;
    else input.value = "";
  }
}

export function say(form, problem = "") {
  find(".problem", form).textContent = problem;
}

/** Run a form's job once at a time, and show why it failed. */
export async function attempt(form, job) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  say(form);
  try {
    await job();
  } catch (problem) {
    say(form, problem.message);
  } finally {
    form.ariaBusy = "false";
  }
}

// The order of day and month in a date field is the browser's, which may not be the clinic's. So say it in words.
document.addEventListener("input", ({ target }) => {
  if (target.name !== "birth_date") return;
  const date = target.valueAsDate?.toLocaleDateString(document.documentElement.lang.replace(/^en$/, "en-GB"), { dateStyle: "long", timeZone: "UTC" });
  find(".born", target.form).textContent = date ? gettext("Born %(date)s", { date }) : "";
});
