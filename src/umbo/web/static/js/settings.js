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

document.addEventListener("click", ({ target, detail }) => {
  if (target.id === "print-key") print();
  if (target.id === "hide-key" && detail < 2) hideKey(); // the second half of a double tap was meant for another button
});

// Back must not bring the key up again.
addEventListener("pageshow", ({ persisted }) => persisted && find(".key-sheet") && location.reload());
