// No capture is lost in silence. It is kept in the browser, then sent until the server has it, and the page says while it waits.
//
// A page holds a lock named `pageId` while it lives. Captures whose lock is free were left behind by a page that
// was closed or reloaded, and any other page sends them.

import { request, UNREACHABLE, UNREADABLE } from "../api.js";
import { download } from "../dom.js";
import { gettext } from "../gettext.js";
import { dismiss, go, notify } from "../notices.js";
import * as database from "./database.js";

const RETRY_MS = 2000;
const RETRY_AFTER_REFUSAL_MS = 8000; // each try costs the server a reading
const SLOWEST_BYTES_PER_S = 100_000;
const REMOVED = 404;
const CAPTURE_WAITS = {
  right: gettext("A capture of the right ear is not stored yet."),
  left: gettext("A capture of the left ear is not stored yet."),
};
const ORIGINAL_WAITS = {
  right: gettext("The original of a capture of the right ear is not stored yet."),
  left: gettext("The original of a capture of the left ear is not stored yet."),
};

const pageId = crypto.randomUUID();
const waiting = []; // this page's own, oldest first
const inMemoryOnly = new Set();
const refusedAt = new Map();
let room;
let isSending = false;

export const waitingFor = (side) => waiting.findLast((capture) => capture.side === side && !capture.isRead);
export const hasWaiting = () => waiting.length > 0;

/** `inRoom` has the page's `visit`, and hears `onSent(capture)` and `onDelayed()`. Other pages pass nothing. */
export function startOutbox(inRoom) {
  room = inRoom;
  navigator.locks.request(pageId, () => new Promise(() => {}));
  addEventListener("beforeunload", (event) => inMemoryOnly.size && event.preventDefault());
  // What is kept must name the version that this page knows, or a capture would later seem to come from a stale one.
  room?.visit.addEventListener("changed", () => waiting.forEach(persist));
  (async function retry() {
    await Promise.allSettled([sendOwn(), sendLeftovers()]);
    setTimeout(retry, RETRY_MS);
  })();
}

export const newCapture = (side) => ({ id: crypto.randomUUID(), side, pageId, made: Date.now() });

export async function persist(capture) {
  inMemoryOnly.add(capture);
  await database.put({ ...capture, visit: room.visit.reference }).then(() => inMemoryOnly.delete(capture), () => {});
}

export async function post(capture) {
  waiting.push(capture);
  const persisted = persist(capture);
  if (capture.frames) await persisted; // a large file is sent while it is copied: its owner still has it
  await sendOwn();
}

async function sendOwn() {
  if (isSending) return;
  isSending = true;
  const tried = new Set();
  for (let capture; (capture = waiting.find((each) => !tried.has(each))); ) {
    tried.add(capture);
    await deliver(capture, room.visit.change.bind(room.visit), () => room.onSent(capture));
  }
  isSending = false;
}

async function sendLeftovers() {
  const others = new Set((await database.all()).map((capture) => capture.pageId).filter((name) => name !== pageId));
  for (const name of others) await navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && sendLeftBy(name));
}

async function sendLeftBy(name) {
  const captures = (await database.all()).filter((capture) => capture.pageId === name);
  for (const capture of captures) {
    if (capture.recordingName && capture.file.size === 0) await forget(capture);
    else if (room?.visit.isAt(capture.visit)) await deliver(capture, room.visit.change.bind(room.visit), () => room.onSent(capture));
    else await deliver(capture, (send) => changeElsewhere(send, capture, captures), () => {});
  }
}

/** The captures of one page stay together, also when the first of them starts a new visit. */
async function changeElsewhere(send, capture, together) {
  const { visit, version, follows } = await send(capture.visit);
  if (follows || visit !== capture.visit.visit) {
    for (const each of together.slice(together.indexOf(capture))) {
      await database.put(Object.assign(each, { visit: { ...each.visit, visit, version } }));
    }
  }
  const actions = { [gettext("Open its visit")]: () => go(`/visits/${visit}`) };
  notify(`stored-${visit}`, gettext("A capture that was waiting in this browser is now stored."), { tone: "good", actions });
}

async function deliver(capture, change, onSent) {
  if (performance.now() - refusedAt.get(capture.id) < RETRY_AFTER_REFUSAL_MS) return;
  try {
    if (!capture.isRead) {
      await change((visit) => sendCapture(capture, visit));
      capture.isRead = true;
      if (!capture.frames) await forget(capture);
      onSent();
    }
    if (capture.frames) await change((visit) => sendOriginal(capture, visit)).then(() => forget(capture));
  } catch (problem) {
    if (capture.isRead && problem.status === REMOVED) await forget(capture);
    else if (capture.isUpload && problem.status === UNREADABLE) await refuse(capture, problem);
    else report(capture, problem);
    if (problem.status !== UNREACHABLE) refusedAt.set(capture.id, performance.now());
    room?.onDelayed();
  }
}

/** It can be repeated: the server knows a capture by its id. A live capture's original follows its best frames. */
function sendCapture({ id, side, segments, frames, file }, visit) {
  if (frames) return upload("/captures/live", { ...visit, id, side, segments }, "frames", frames);
  return upload("/captures/file", { ...visit, id, side }, "file", [file]);
}

const sendOriginal = ({ id, file }, visit) => upload(`/captures/${id}/original`, visit, "file", [file]);

function upload(url, change, name, files) {
  const form = new FormData();
  form.append("change", JSON.stringify(change));
  for (const file of files) form.append(name, file);
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return request(url, form, { patience_s: 60 + bytes / SLOWEST_BYTES_PER_S });
}

async function forget(capture) {
  if (waiting.includes(capture)) waiting.splice(waiting.indexOf(capture), 1);
  await database.remove(capture.id).catch(() => {});
  inMemoryOnly.delete(capture);
  dismiss(capture.id);
}

async function refuse(capture, problem) {
  await forget(capture);
  notify("action", `${capture.file.name}: ${problem.message}`, { tone: "alert" });
}

function report(capture, problem) {
  const what = (capture.isRead ? ORIGINAL_WAITS : CAPTURE_WAITS)[capture.side];
  const kept = inMemoryOnly.has(capture)
    ? gettext("Keep this page open: it will be sent again.")
    : gettext("It is kept in this browser and will be sent again.");
  const actions = {
    [gettext("Download")]: () => download(capture.file, `${capture.side}-ear-${capture.file.name}`),
    [gettext("Discard")]: () => confirm(gettext("Discard this capture for good?")) && forget(capture).then(room?.onDelayed),
  };
  notify(capture.id, `${what} ${problem.message} ${kept}`, { actions, lasting: true });
}
