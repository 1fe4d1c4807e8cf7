// Photos and clips that are opened, dropped, or saved by a Wi-Fi camera. A person says which ear each time.

import { ask, find, findAll } from "../dom.js";
import { newCapture, waitingFor } from "../outbox/outbox.js";
import { watchFolder } from "./camera-folder.js";
import { captureOf, OTHER, stateOf } from "./steps.js";

export function takeFiles(steps, draft) {
  const input = find("#file");
  const isOpenEar = () => OTHER[steps.at] && !waitingFor(steps.at);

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

  async function offer(file, id) {
    if (find("dialog[open]") || find("#room").inert) return false;
    await steps.open(steps.at);
    const needsOne = isOpenEar() && (!captureOf(steps.at) || "retake" in stateOf(steps.at));
    const chosen = await askSide(file, needsOne && steps.at);
    if (chosen) {
      await steps.open(chosen);
      steps.add({ ...newCapture(chosen), id, file, isUpload: true });
    }
    return true;
  }

  input.onchange = () => {
    const isEmptyEar = isOpenEar() && !captureOf(steps.at); // a second file is often the other ear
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
    watch: watchFolder(draft, steps, offer),
    file() {
      if (steps.mode === "live") steps.open(steps.at);
      input.click();
    },
  };
}

/** The button of the ear `inHand` stands out, and is the one that Space presses. */
async function askSide(file, inHand) {
  const dialog = find("#which-ear");
  const picture = find("img", dialog);
  find("bdi", dialog).textContent = file.name;
  picture.hidden = true; // and stays so for a clip, or a format that the browser cannot draw
  picture.onload = () => (picture.hidden = false);
  picture.src = URL.createObjectURL(file);
  const answer = ask(dialog);
  for (const button of findAll(".sides button", dialog)) button.classList.toggle("scanned", button.value === inHand);
  find(".scanned", dialog)?.focus();
  const side = await answer;
  URL.revokeObjectURL(picture.src);
  return side;
}
