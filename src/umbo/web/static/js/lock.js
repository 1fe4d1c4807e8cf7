// The server decides when a person's time is up. This tells it of their keys and taps, and clears the screen when the
// time is up, when another person has signed in, or when the server cannot be asked and the time must be up.

import { PERSON, request, UNREACHABLE } from "./api.js";
import { find, sleep } from "./dom.js";

const TICK_MS = 1000;
const ASK_EVERY_MS = 3000;
const PATIENCE_S = 5;
const IDLE_MS = Number(document.body.dataset.idleMinutes) * 60_000;

const tabs = new BroadcastChannel("umbo.lock");
let [deadline, askedAt, wasActive, isLocked] = [Date.now() + IDLE_MS, Date.now(), false, false];
let finish = async () => {};

/** `job` gets a moment to send its last change when the person hands the screen over. */
export function beforeSwitching(job) {
  finish = job;
}

export function noteActivity() {
  if (Date.now() < deadline) [deadline, wasActive] = [Date.now() + IDLE_MS, true];
}

/** The server answers a reload with the sign-in page, under the same address. A draft waits in the browser's storage. */
async function lock(isAsked = false) {
  if (isLocked) return;
  isLocked = true;
  document.documentElement.classList.add("locked");
  if (isAsked) await Promise.race([finish(), sleep(2000)]);
  const ask = () => request(...(isAsked ? ["/me/lock", {}] : ["/me/state", undefined]), { patience_s: PATIENCE_S });
  while (await ask().then(() => false, ({ status }) => status === UNREACHABLE)) {
    find("#locked p")?.removeAttribute("hidden");
    await sleep(TICK_MS);
  }
  location.reload();
}

async function tick() {
  if (Date.now() >= deadline) return lock();
  if (isLocked || Date.now() - askedAt < ASK_EVERY_MS) return;
  const asking = wasActive ? ["/me/activity", {}] : ["/me/state", undefined];
  [askedAt, wasActive] = [Date.now(), false];
  try {
    const { person, left_s } = await request(...asking, { patience_s: PATIENCE_S });
    if (person !== PERSON) lock();
    else if (!wasActive) deadline = Date.now() + left_s * 1000;
  } catch ({ status }) {
    if (status === 401) lock();
  }
}

addEventListener("locked", () => lock());

if (PERSON) {
  for (const kind of ["pointerdown", "keydown", "input", "wheel"]) addEventListener(kind, noteActivity, { capture: true, passive: true });
  setInterval(tick, TICK_MS);
  document.addEventListener("visibilitychange", tick);
  // Back may bring this page out of the browser's memory, to another person.
  addEventListener("pagehide", () => document.documentElement.classList.add("locked"));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  tabs.onmessage = () => lock(true);
  find("#person")?.addEventListener("click", () => find("#person-menu").showModal());
  find("#switch-person")?.addEventListener("click", () => {
    tabs.postMessage("lock");
    lock(true);
  });
}
