// Requests to Umbo. Whatever goes wrong becomes a Problem, whose message can be shown.

import { gettext } from "./gettext.js";

export const UNREACHABLE = 0;
export const GONE = 404;
export const CONFLICT = 409;
export const UNREADABLE = 415;

/** For whom this page was made. Empty while there are no accounts. */
export const PERSON = document.body.dataset.person ?? "";

const SIGNED_OUT = gettext("This browser is no longer signed in. Open the link that Umbo printed.");

export class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return [UNREACHABLE, 401, 403].includes(this.status) || this.status >= 500;
  }
}

/** A GET without `body`, otherwise a POST of it as a form, as bytes or as JSON. `read` names how to read the answer. */
export async function request(url, body, { read = "json", patience_s } = {}) {
  const options = { signal: patience_s && AbortSignal.timeout(Math.ceil(patience_s) * 1000), headers: { "Umbo-Person": encodeURIComponent(PERSON) } };
  if (body instanceof FormData || body instanceof Blob) Object.assign(options, { method: "POST", body });
  else if (body) {
    Object.assign(options, { method: "POST", body: JSON.stringify(body), headers: { ...options.headers, "Content-Type": "application/json" } });
  }
  let response;
  try {
    response = await fetch(url, options);
    if (response.ok) return await response[read]();
  } catch {
    throw new Problem(gettext("Umbo cannot be reached. Check that it is running, and the network."), UNREACHABLE);
  }
  const { problem, is_locked } = await response.json().catch(() => ({}));
  if (is_locked) dispatchEvent(new Event("locked"));
  const unexplained = [401, 403].includes(response.status) ? SIGNED_OUT : gettext("Umbo could not do that.");
  throw new Problem(problem ?? unexplained, response.status);
}
