// A new patient's details reach the server only when the visit is saved. Until then this tab keeps them over a reload.

import { valuesOf } from "../forms.js";

const TYPED = "umbo.new-patient";

/** Returns a function that forgets them. They are only ever given back to the visit for which they were typed. */
export function keepTyped(form, visit) {
  const forget = () => sessionStorage.removeItem(TYPED);
  const keep = () => {
    const values = valuesOf(form);
    if (visit.isSaved || form.hidden || !Object.values(values).some(Boolean)) return forget();
    sessionStorage.setItem(TYPED, JSON.stringify({ visit: visit.id, values }));
  };

  const kept = JSON.parse(sessionStorage.getItem(TYPED));
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  // Visits that have not begun all lack an id.
  if (kept?.visit === visit.id && (visit.id || isReload) && !visit.isSaved) {
    form.hidden = false;
    for (const [name, value] of Object.entries(kept.values)) form.elements[name].value = value ?? "";
  } else forget();
  form.addEventListener("input", keep);
  visit.addEventListener("changed", keep);
  return forget;
}
