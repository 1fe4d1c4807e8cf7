// Scrub through a capture's original, and choose a stretch, a crop or one frame. Markup: templates/parts/editor.html.

import { request } from "../api.js";
import { find, findAll } from "../dom.js";
import { attempt, say } from "../forms.js";
import { gettext } from "../gettext.js";
import { cropping } from "./cropping.js";

/** `read` gets the chosen excerpt. Without it, the original can only be watched. `earlier` is the excerpt to start from. */
export async function openEditor(captureId, side, read, earlier = {}) {
  const dialog = find("#editor");
  const form = find("form", dialog);
  const picture = find("img", dialog);
  const closed = new AbortController();
  const showFor = (isReady, isClip) => {
    find(".loading", dialog).hidden = isReady;
    picture.hidden = !isReady;
    for (const part of findAll("[data-for-clips]", dialog)) part.hidden = !isClip;
    if (read) form.read_part.disabled = !isReady;
  };
  for (const mark of findAll(".side", dialog)) mark.hidden = !mark.classList.contains(side);
  dialog.onclose = () => closed.abort();
  showFor(false, false);
  say(form);
  dialog.showModal();
  try {
    const stills = await request(`/captures/${captureId}/filmstrip`);
    if (closed.signal.aborted) return;
    showFor(true, stills.length > 1);
    scrubbing(form, picture, stills, earlier, closed.signal);
    if (read) reading(dialog, form, stills, read, earlier);
  } catch (problem) {
    say(form, problem.message);
  }
}

function scrubbing(form, picture, stills, earlier, closed) {
  const { frame, start, end, play } = form;
  const last = stills.length - 1;
  const sliders = [frame, start, end].filter(Boolean);
  const indexAt = (time_s) => Math.max(0, stills.findLastIndex((still) => still.time_s <= time_s));
  let playing;

  function show(index) {
    frame.value = index;
    picture.src = stills[index].picture;
    for (const slider of sliders) {
      const seconds = stills[slider.value].time_s.toLocaleString(document.documentElement.lang, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
      slider.ariaValueText = slider.nextElementSibling.value = gettext("%(seconds)s s", { seconds });
    }
  }
  function pause() {
    clearInterval(playing);
    playing = undefined;
    play.textContent = gettext("Play");
  }
  function step() {
    const isWithin = frame.valueAsNumber >= Number(start?.value ?? 0) && frame.valueAsNumber < Number(end?.value ?? last);
    show(isWithin ? frame.valueAsNumber + 1 : Number(start?.value ?? 0));
  }

  for (const slider of sliders) {
    Object.assign(slider, { min: 0, max: last, value: indexAt(slider === end ? (earlier.end_s ?? Infinity) : earlier.start_s) });
    slider.oninput = () => {
      if (slider !== frame && start.valueAsNumber > end.valueAsNumber) start.value = end.value = slider.value;
      pause();
      show(slider.valueAsNumber);
    };
  }
  play.onclick = () => {
    if (playing) return pause();
    play.textContent = gettext("Pause");
    playing = setInterval(step, (1000 * stills[last].time_s) / last);
  };
  closed.onabort = pause;
  show(indexAt(earlier.frame_s ?? earlier.start_s));
}

function reading(dialog, form, stills, read, earlier) {
  const crop = cropping(form, find(".canvas", dialog), earlier.crop);
  const timeOf = (slider) => stills[slider.value].time_s;
  const send = (excerpt) => attempt(form, () => read({ ...excerpt, crop: crop() }).then(() => dialog.close()));
  form.read_frame.onclick = () => send({ frame_s: timeOf(form.frame) });
  form.read_part.onclick = () =>
    send({ start_s: timeOf(form.start), end_s: form.end.value === form.end.max ? null : timeOf(form.end) });
}
