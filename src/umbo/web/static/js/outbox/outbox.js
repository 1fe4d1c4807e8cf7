// No capture is lost in silence. It is kept in the browser, then sent until the server has it, and the page says while it waits.
//
// A capture's `visit` is the reference of the draft in which it was made, and a room holds a lock named after its draft's
// key. What has a free lock was left behind by a page that is gone, and any other page sends it.

import { GONE, request, UNREACHABLE, UNREADABLE } from "../api.js";
import { download } from "../dom.js";
import { gettext } from "../gettext.js";
import { noteActivity } from "../lock.js";
import { dismiss, go, notify } from "../notices.js";
import * as database from "./database.js";
import * as drafts from "./drafts.js";

const RETRY_MS = 2000;
const RETRY_AFTER_REFUSAL_MS = 8000; // each try costs the server a reading
const SLOWEST_BYTES_PER_S = 100_000;
const CAPTURE_WAITS = {
  right: gettext("A capture of the right ear is not stored yet."),
  left: gettext("A capture of the left ear is not stored yet."),
};
const ORIGINAL_WAITS = {
  right: gettext("The original of a capture of the right ear is not stored yet."),
  left: gettext("The original of a capture of the left ear is not stored yet."),
};

const waiting = []; // this page's own, oldest first
const inMemoryOnly = new Set();
const refusedAt = new Map();
const sentDrafts = new Set();
let room;
let isSending = false;

export const waitingFor = (side) => waiting.findLast((capture) => capture.side === side && !capture.isRead);
export const hasWaiting = () => waiting.length > 0;

/** `inRoom` has the page's `draft`, and hears `onSent(capture, answer)` and `onChange()`. Other pages pass nothing. */
export async function startOutbox(inRoom) {
  room = inRoom;
  addEventListener("beforeunload", (event) => inMemoryOnly.size && event.preventDefault());
  if (room?.draft.isResumed) waiting.unshift(...(await capturesOf(room.draft.key)));
  (async function retry() {
    await Promise.allSettled([sendOwn(), sendLeftovers()]);
    setTimeout(retry, RETRY_MS);
  })();
}

export const newCapture = (side) => ({ id: crypto.randomUUID(), side, visit: room.draft.reference, made: Date.now() });

export async function persist(capture) {
  noteActivity(); // an examination may need no hands
  room.draft.keep();
  inMemoryOnly.add(capture.id);
  await database.put(capture).then(() => inMemoryOnly.delete(capture.id), () => {});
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
    await deliver(capture, (answer) => room.onSent(capture, answer));
  }
  isSending = false;
}

async function capturesOf(key) {
  const captures = (await database.all()).filter((capture) => capture.visit.key === key);
  const empty = captures.filter(({ recordingName, file }) => recordingName && file.size === 0);
  await Promise.all(empty.map(forget));
  return captures.filter((capture) => !empty.includes(capture));
}

async function sendLeftovers() {
  for (const key of new Set([...(await database.all()).map((capture) => capture.visit.key), ...drafts.keys()])) {
    if (key !== room?.draft.key) await navigator.locks.request(key, { ifAvailable: true }, (lock) => lock && sendLeftBy(key));
  }
}

async function sendLeftBy(key) {
  for (const capture of await capturesOf(key)) {
    await deliver(capture, ({ visit }) => {
      const text = gettext("A capture that was waiting in this browser is now stored.");
      notify(`stored-${visit}`, text, { tone: "good", actions: opening(`/visits/${visit}`) });
    });
  }
  const draft = drafts.get(key);
  if (!draft || !drafts.isOwn(draft) || sentDrafts.has(key)) return;
  const isWhole = !draft.held || (await sendDraft(draft));
  if (isWhole && (await capturesOf(key)).length === 0) drafts.remove(key);
}

/** True once the browser need not keep it. */
async function sendDraft(draft) {
  function discard() {
    drafts.remove(draft.key);
    dismiss(draft.key);
  }
  const warn = (text) => notify(draft.key, text, { actions: { ...opening(`/visits/${draft.visit}/examine`), [gettext("Discard")]: discard } });
  try {
    const { is_whole } = await request("/room/draft", draft, { patience_s: 30 });
    if (is_whole) return true;
    if (draft.isAmendment) warn(gettext("An amendment was left without saving. The visit is unchanged."));
  } catch (problem) {
    if (problem.status === GONE) return true;
    if (problem.isPassing) return false;
    warn(gettext("Entries that were waiting in this browser are not stored. %(problem)s", { problem: problem.message }));
  }
  sentDrafts.add(draft.key);
  return false;
}

export const opening = (url) => ({ [gettext("Open its visit")]: () => go(url) });

async function deliver(capture, onSent) {
  if (!drafts.isOwn(capture.visit)) {
    return report(capture, { message: gettext("It waits until %(name)s signs in here again.", { name: capture.visit.person }) });
  }
  if (performance.now() - refusedAt.get(capture.id) < RETRY_AFTER_REFUSAL_MS) return;
  try {
    if (!capture.isRead) {
      await onSent(await sendCapture(capture));
      capture.isRead = true;
      if (capture.frames) room?.onChange();
    }
    if (capture.frames) await upload(`/captures/${capture.id}/original`, {}, "file", [capture.file]);
    await forget(capture);
  } catch (problem) {
    if (capture.isRead && problem.status === GONE) await forget(capture);
    else if (capture.isUpload && problem.status === UNREADABLE) await refuse(capture, problem);
    else report(capture, problem);
    if (problem.status !== UNREACHABLE) refusedAt.set(capture.id, performance.now());
    capture.isDelayed = true;
  }
  room?.onChange();
}

/** It can be repeated: the server knows a capture by its id. A live capture's original follows its best frames. */
function sendCapture({ id, side, visit, made, segments, frames, file }) {
  const change = { ...visit, id, side, waited_s: Math.max(0, Date.now() - made) / 1000 };
  return frames ? upload("/captures/live", { ...change, segments }, "frames", frames) : upload("/captures/file", change, "file", [file]);
}

function upload(url, change, name, files) {
  const form = new FormData();
  form.append("change", JSON.stringify(change));
  for (const file of files) form.append(name, file);
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return request(url, form, { patience_s: 60 + bytes / SLOWEST_BYTES_PER_S });
}

async function forget(capture) {
  if (waiting.includes(capture)) waiting.splice(waiting.indexOf(capture), 1);
  room?.onChange();
  await database.remove(capture.id).catch(() => {});
  inMemoryOnly.delete(capture.id);
  dismiss(capture.id);
}

async function refuse(capture, problem) {
  await forget(capture);
  notify("action", `${capture.file.name}: ${problem.message}`, { tone: "alert" });
}

function report(capture, problem) {
  const what = (capture.isRead ? ORIGINAL_WAITS : CAPTURE_WAITS)[capture.side];
  const kept = inMemoryOnly.has(capture.id)
    ? gettext("Keep this page open: it will be sent again.")
    : gettext("It is kept in this browser and will be sent again.");
  const actions = {
    [gettext("Download")]: () => download(capture.file, `${capture.side}-ear-${capture.file.name}`),
    [gettext("Discard")]: () => confirm(gettext("Discard this capture for good?")) && forget(capture),
  };
  notify(capture.id, `${what} ${problem.message} ${kept}`, { actions, lasting: true });
}
