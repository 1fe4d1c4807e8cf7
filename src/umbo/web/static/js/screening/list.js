// Going down a class list. The address names the child who was last in the room (`after`) or just added (`child`).

import { request } from "../api.js";
import { find, findAll, sleep } from "../dom.js";
import { dismiss, notify } from "../notices.js";
import "../page.js";
import { listenForKeys } from "../pedal.js";
import { updateFromLatest } from "../update.js";

const POLL_MS = 3000;
const PATIENCE_S = 15;

const [list, query] = [find("#children"), find('[name="query"]')];
const showLatest = updateFromLatest();
const address = new URLSearchParams(location.search);
let [from, isPassed] = [address.get("after") ?? address.get("child"), address.has("after")];
let [isBusy, isCutOff] = [false, false];

const plain = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const isWaiting = ({ child, state }) => state === "waiting" || (state === "begun" && child === from); // another's may be in another room

/** Hide those whom the search does not find, and mark the next who waits. */
function arrange() {
  const [rows, words] = [findAll("[data-child]", list), plain(query.value).split(/\s+/)];
  for (const row of rows) row.hidden = !words.every((word) => plain(find(".who", row).textContent).includes(word));
  const start = Math.max(0, rows.findIndex((row) => row.dataset.child === from) + isPassed);
  const next = [...rows.slice(start), ...rows.slice(0, start)].find((row) => isWaiting(row.dataset) && !row.hidden);
  for (const row of rows) row.ariaCurrent = row === next ? "true" : null;
  return next;
}

function goToNext() {
  const next = arrange();
  if (!from || !next) return;
  find(".row", next).focus({ preventScroll: true });
  next.scrollIntoView({ block: "center" });
}

list.onclick = async ({ target, detail: clicks }) => {
  const button = target.closest("[data-do]");
  if (!button || clicks > 1 || isBusy) return; // the second half of a double tap would undo the first
  const row = button.closest("[data-child]");
  const [{ child, state }, wasNext] = [row.dataset, Boolean(row.ariaCurrent)];
  isBusy = true;
  try {
    const url = `${location.pathname}/children/${child}/${button.dataset.do}`;
    await showLatest(request(url, { is_absent: state !== "absent" }, { patience_s: PATIENCE_S }));
    dismiss("list");
    if (wasNext || state === "absent" || button.dataset.do === "start") {
      [from, isPassed] = [child, false];
      history.replaceState(null, "", `?child=${child}`);
    }
    arrange();
  } catch ({ message }) {
    notify("list", message, { tone: "alert" });
  }
  isBusy = false;
};

/** Another phone may work the same list. */
async function followChanges() {
  for (;;) {
    await sleep(POLL_MS);
    if (document.hidden || isBusy) continue;
    try {
      await showLatest(request(`${location.pathname}/changes?shown=${list.dataset.digest}`, undefined, { patience_s: PATIENCE_S }));
      if (isCutOff) dismiss("list");
      isCutOff = false;
      arrange();
    } catch ({ message }) {
      isCutOff = true;
      notify("list", message, { tone: "alert" });
    }
  }
}

query.oninput = arrange;
listenForKeys(() => find("[aria-current] .row", list)?.click(), {});
arrange();
addEventListener("pageshow", () => requestAnimationFrame(goToNext));
followChanges();
