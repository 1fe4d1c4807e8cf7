// The visit as this page knows it. Changes go one at a time, each naming the version that it starts from.

import { CONFLICT, request } from "../api.js";
import { inTurn } from "../dom.js";
import { gettext } from "../gettext.js";
import { notify } from "../notices.js";
import { update } from "../update.js";

const PATIENCE_S = 30;

/** Fires "changed" after each change, and "outdated" when the page no longer shows the visit as it is. */
export class Visit extends EventTarget {
  #inTurn = inTurn();

  /** Who amends a saved visit, and why. */
  author = {};

  constructor({ visit, version, amending }) {
    super();
    this.id = visit;
    this.version = Number(version);
    this.isSaved = amending !== undefined;
  }

  get reference() {
    return { visit: this.id, version: this.version, ...this.author };
  }

  isAt({ visit, version }) {
    return Boolean(visit) && visit === this.id && version === this.version;
  }

  post(url, body = {}) {
    return this.change((reference) => request(url, { ...reference, ...body }, { patience_s: PATIENCE_S }));
  }

  /** `send` gets the reference when its turn comes. */
  change(send) {
    return this.#inTurn(async () => {
      try {
        const answer = await send(this.reference);
        if (answer.html) this.#adopt(answer);
        return answer;
      } catch (problem) {
        if (problem.status === CONFLICT) warnOfConflict();
        throw problem;
      }
    });
  }

  #adopt({ visit, version, html, follows, notice }) {
    if (follows || visit !== this.id) Object.assign(this, { id: visit, version });
    history.replaceState(null, "", `/visits/${visit}/examine${location.hash}`);
    if (follows) update({ html });
    if (follows && notice) notify("action", notice);
    this.dispatchEvent(new Event("changed"));
    if (!follows) this.dispatchEvent(new CustomEvent("outdated", { detail: notice }));
  }
}

function warnOfConflict() {
  const text = gettext("This visit was changed in another window, so your last change was not stored. Reload to see it as it is now.");
  notify("conflict", text, { tone: "alert", lasting: true, actions: { [gettext("Reload")]: () => location.reload() } });
}
