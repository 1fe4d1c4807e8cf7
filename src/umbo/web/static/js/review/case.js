// Answering one received case, from the keyboard or by touch.

import { find, findAll } from "../dom.js";
import "../page.js";
import "../study/keys.js";

const ALONE = ["normal", "retake"];
const form = find("#answer");
const { days, comment, step } = form.elements;

function offerDays() {
  days.value = find("[name=step]:checked").dataset.days ?? "";
  days.disabled = !days.value;
}

form.onchange = ({ target }) => {
  if (target.name === "step") offerDays();
  if (target.type !== "checkbox" || !target.checked) return;
  for (const other of findAll(`[name=${target.name}]:checked`)) {
    if (other !== target && [other, target].some(({ value }) => ALONE.includes(value))) other.checked = false;
  }
  if (target.value === "retake" && !step.value) find("[name=step][value=repeat]").click();
};

form.onclick = ({ target }) => {
  if (target === comment || target === days) target.focus(); // a key clicks them, which does not focus
  if (target.matches("summary")) setTimeout(() => find("input", target.parentElement).focus());
  if (target === days) days.select();
  if (target.matches("figure img")) form.classList.toggle("zoomed");
};

// Before the keys of the page, none of which may act behind a dialog.
addEventListener(
  "keydown",
  (event) => {
    const { key, target } = event;
    if (find("dialog[open]")) return event.stopPropagation();
    if (key === "Escape") {
      form.classList.remove("zoomed");
      target.blur();
    } else if (key === "Enter" && target === comment && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    } else if (key === "v" && !event.ctrlKey && !event.metaKey && !target.matches("textarea, .field input")) {
      form.classList.toggle("zoomed");
    }
  },
  true,
);

days.disabled = Boolean(step.value) && !days.value;
