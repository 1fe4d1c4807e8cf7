// Photos and clips that are opened or dropped. A person says which ear each time.

import { ask, find } from "../dom.js";
import { newCapture, waitingFor } from "../outbox/outbox.js";
import { captureOf, OTHER } from "./steps.js";

export function takeFiles(steps) {
  const input = find("#file");

  async function add(files, side) {
    if (files.length === 0 || find("dialog[open]")) return;
    await steps.open(steps.at); // the camera must not capture behind the question
    for (const file of files) {
      const chosen = (files.length === 1 && side) || (await askSide(file)); // two files are often two ears
      if (!chosen) return;
      await steps.open(chosen);
      steps.add({ ...newCapture(chosen), file, isUpload: true });
    }
  }

  input.onchange = () => {
    const isEmptyEar = OTHER[steps.at] && !captureOf(steps.at) && !waitingFor(steps.at); // a second file is often the other ear
    add([...input.files], isEmptyEar && steps.at);
    input.value = "";
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    add([...event.dataTransfer.files]);
  });
  return {
    file() {
      if (steps.mode === "live") steps.open(steps.at);
      input.click();
    },
  };
}

async function askSide(file) {
  const dialog = find("#which-ear");
  const picture = find("img", dialog);
  find("bdi", dialog).textContent = file.name;
  picture.hidden = true; // and stays so for a clip, or a format that the browser cannot draw
  picture.onload = () => (picture.hidden = false);
  picture.src = URL.createObjectURL(file);
  const side = await ask(dialog);
  URL.revokeObjectURL(picture.src);
  return side;
}
