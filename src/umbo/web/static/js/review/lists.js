// Files of cases or replies are taken in as soon as they are chosen, or dropped anywhere on the page.

import { request } from "../api.js";
import { find } from "../dom.js";
import { attempt } from "../forms.js";
import "../page.js";
import { update } from "../update.js";

const form = find("#receive");
const input = form.elements.files;
const waiting = [];

function receive(files) {
  waiting.push(...files);
  attempt(form, async () => {
    while (waiting.length) {
      const body = new FormData();
      body.append("show", find("#listed").dataset.show);
      for (const file of waiting.splice(0)) body.append("files", file);
      update(await request(form.action, body));
      history.replaceState(null, "", `/review?show=${find("#listed").dataset.show}`);
    }
  });
}

input.onclick = () => (input.value = ""); // so that the same file again is a change
input.onchange = () => receive(input.files);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  receive(event.dataTransfer.files);
};
