// The one way in which a page changes after a request: hand the server's answer to `update`.
//
//   { go, notice }   opens another page, and shows the notice there. Python: `rendering.go(url, notice)`.
//   { html }         holds parts of this page, rendered anew. Python: `rendering.parts(template, **values)`.
//
// A part is an element with an `id` and `data-live`, and one template renders it for the page and for the answer.
// The page's element takes the new one's attributes and content, but stays in place, so `aria-live` works on it.
// A part that the server renders as before is left alone, with whatever was typed or ticked in it: to reset one,
// give it an attribute that differs. While a part holds an element with `data-poll="URL"`, that URL is asked for
// the next answer.

import { request } from "./api.js";
import { find, findAll } from "./dom.js";
import { go } from "./notices.js";

const PARTS = "[data-live]";
const POLL_MS = 700;

const rendered = new Map(findAll(PARTS).map((part) => [part.id, part.outerHTML]));

export function update(answer) {
  if (answer.go) return go(answer.go, answer.notice);
  const focused = document.activeElement;
  for (const fresh of findAll(PARTS, new DOMParser().parseFromString(answer.html, "text/html"))) {
    const part = document.getElementById(fresh.id);
    if (rendered.get(fresh.id) !== fresh.outerHTML) {
      rendered.set(fresh.id, fresh.outerHTML);
      copyInto(part, fresh);
    }
    poll(part);
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus();
}

/** Makes a function that takes a request, and updates the page unless it was given a later one meanwhile. */
export function updateFromLatest() {
  let latest;
  return async (pending) => {
    latest = pending;
    const answer = await pending;
    if (latest === pending) update(answer);
  };
}

function copyInto(part, fresh) {
  for (const name of part.getAttributeNames()) if (!fresh.hasAttribute(name)) part.removeAttribute(name);
  for (const { name, value } of fresh.attributes) part.setAttribute(name, value);
  part.replaceChildren(...document.importNode(fresh, true).childNodes);
}

function poll(part) {
  const url = find("[data-poll]", part)?.dataset.poll;
  if (url) setTimeout(() => request(url).then(update, () => poll(part)), POLL_MS);
}

findAll(PARTS).forEach(poll);
