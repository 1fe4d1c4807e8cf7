// Finding patients as one types, a page at a time. The search is kept for Back in the tab's own storage, and never
// in the address or the history's state, since it may be a name. Opening the page anew forgets it.

import { request } from "./api.js";
import { find } from "./dom.js";
import { say, valuesOf } from "./forms.js";
import { updateFromLatest } from "./update.js";

export function searchAsTyped(form) {
  const key = `umbo.search${location.pathname}`;
  const show = updateFromLatest();
  const { query } = form.elements;

  async function search(offset = 0) {
    sessionStorage.setItem(key, JSON.stringify({ query: query.value, offset }));
    try {
      await show(request(form.action, { ...valuesOf(form), offset }));
      say(form);
    } catch ({ message }) {
      say(form, message);
    }
  }

  form.oninput = () => search();
  find("#found").onclick = ({ target }) => {
    if (target.dataset.offset) search(Number(target.dataset.offset)).then(() => scrollTo(0, 0));
  };

  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") sessionStorage.removeItem(key);
  const kept = JSON.parse(sessionStorage.getItem(key));
  if (kept) query.value = kept.query;
  if (kept || query.value !== query.defaultValue) search(kept?.offset); // the latter was typed before this ran
}
