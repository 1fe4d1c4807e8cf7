// The masthead's choice of language, which the server keeps for this browser in a cookie.

import { request } from "./api.js";
import { find, findAll } from "./dom.js";
import { attempt } from "./forms.js";

const dialog = find("#languages");

find("#choose-language").addEventListener("click", () => dialog.showModal());

for (const button of findAll("[data-language]", dialog)) {
  button.addEventListener("click", () =>
    attempt(button.form, async () => {
      await request("/language", { code: button.dataset.language });
      location.reload();
    }),
  );
}
