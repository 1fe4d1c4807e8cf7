// Every page but the room: forms, dialogs, copying the note, and captures that an earlier page left unsent.

import { request } from "./api.js";
import { openEditor } from "./components/editor.js";
import "./components/viewer.js";
import { download, find, findAll } from "./dom.js";
import { attempt, valuesOf } from "./forms.js";
import { gettext } from "./gettext.js";
import { notify } from "./notices.js";
import { startOutbox } from "./outbox/outbox.js";
import { learnPedal } from "./pedal.js";
import { searchAsTyped } from "./search.js";
import { update } from "./update.js";

const SIGNER = "umbo.signer";

async function submit(form) {
  const name = form.dataset.download;
  const body = form.enctype === "multipart/form-data" ? new FormData(form) : valuesOf(form);
  const answer = await request(form.action, body, { read: name ? "blob" : "json" });
  if (name) download(answer, name);
  else update(answer);
}

async function copy(url) {
  try {
    // Given as a promise, since Safari lets a page copy only during the click itself.
    const text = request(url, undefined, { read: "text" }).then((note) => new Blob([note], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
    notify("copy", gettext("The note is copied. Paste it into the patient's record."), { tone: "good" });
  } catch {
    notify("copy", gettext("The note could not be copied."), { actions: { [gettext("Open the note")]: () => open(url) } });
  }
}

async function copyLink(link) {
  try {
    await navigator.clipboard.writeText(link);
    notify("copy", gettext("The link is copied. Send it to that person alone."), { tone: "good" });
  } catch {
    notify("copy", gettext("The link could not be copied. Select it, and copy it by hand."));
  }
}

document.addEventListener("submit", (event) => {
  if (event.target.method === "dialog") return;
  event.preventDefault();
  if (!("asTyped" in event.target.dataset)) attempt(event.target, () => submit(event.target));
});

document.addEventListener("click", ({ target }) => {
  const data = target.closest("button")?.dataset ?? {};
  if ("closes" in data) target.closest("dialog").close();
  if (data.opens) find(`#${data.opens}`).showModal();
  if (data.copy) copy(data.copy);
  if (data.copyLink) copyLink(data.copyLink);
  if (data.original) openEditor(data.original, data.side);
});

// Whoever goes down a list signs many entries, so this tab keeps their name.
for (const input of findAll("[data-remembered]")) {
  input.value ||= sessionStorage.getItem(SIGNER) ?? "";
  input.onchange = () => sessionStorage.setItem(SIGNER, input.value);
}

findAll("[data-as-typed]").forEach(searchAsTyped);
findAll("#learn-pedal").forEach(learnPedal);
startOutbox();
