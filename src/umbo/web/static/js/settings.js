// Settings: a new recovery key, which is on the screen only until it is on paper.

import { request } from "./api.js";
import { find } from "./dom.js";
import { notify } from "./notices.js";
import "./page.js";
import { update } from "./update.js";

async function hideKey() {
  try {
    update(await request("/backups"));
    find('[name="key"]')?.focus();
  } catch (problem) {
    notify("key", problem.message);
  }
}

document.addEventListener("click", (event) => {
  // The second half of a double tap may land on a button that has only just appeared, such as Cancel.
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  else if (event.target.id === "print-key") print();
  else if (event.target.id === "hide-key") hideKey();
});

// Back must not bring the key up again.
addEventListener("pageshow", ({ persisted }) => persisted && find(".key-sheet") && location.reload());
