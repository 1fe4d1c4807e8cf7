// Importing a class list. The server keeps nothing of a preview, so the file goes with each request.

import { request } from "../api.js";
import { find, findAll } from "../dom.js";
import { attempt, say } from "../forms.js";
import { gettext } from "../gettext.js";
import "../page.js";
import { update, updateFromLatest } from "../update.js";

const [form, input, preview, add] = ["#import", "#list-file", "#preview", "#add-all"].map((id) => find(id));
const showLatest = updateFromLatest();
let file, choices;

async function send(store) {
  const body = new FormData();
  body.append("choices", JSON.stringify({ ...choices, store }));
  body.append("file", await file);
  return request(form.action, body);
}

async function showPreview() {
  say(form);
  add.hidden = true;
  try {
    await showLatest(send(false));
  } catch ({ message }) {
    say(form, message);
  }
  add.hidden = !find("#understood");
}

const noteAnswer = (radio) => (choices.answers[radio.closest("[data-place]").dataset.place] = radio.value);

input.onclick = () => (input.value = ""); // so that the same file, corrected, is a change
input.onchange = () => {
  const [chosen] = input.files;
  if (!chosen) return;
  file = chosen.arrayBuffer().then((bytes) => new File([bytes], chosen.name)); // what is stored is what was shown
  choices = { order: null, ticked: {}, answers: {} };
  update({ html: '<div id="preview" data-live></div>' });
  showPreview();
};

preview.onchange = ({ target }) => {
  if (target.closest(".same-child")) return noteAnswer(target);
  if (target.name === "order") choices.order = target.value;
  else choices.ticked[target.closest("[data-place]").dataset.place] = target.checked;
  showPreview();
};

preview.onclick = ({ target }) => {
  if (!target.dataset.all) return;
  for (const question of findAll(".same-child")) {
    const radios = findAll("input", question);
    const radio = target.dataset.all === "new" ? radios.at(-1) : radios.length === 2 && radios[0]; // among several, a person chooses
    if (radio) noteAnswer(Object.assign(radio, { checked: true }));
  }
};

form.onsubmit = (event) => {
  event.preventDefault();
  event.stopPropagation();
  attempt(form, async () => {
    const open = find(".same-child:not(:has(:checked))");
    open?.scrollIntoView({ block: "center" });
    if (open) throw new Error(gettext("Say whether this child is already a patient."));
    update(await send(true));
  });
};
