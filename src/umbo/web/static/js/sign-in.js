// The locked screen. It stands at the address of the page that it hides, so a reload leads back there.

import { request } from "./api.js";
import { find } from "./dom.js";
import { attempt, fill, say, valuesOf } from "./forms.js";

const LAST = "umbo.account";

const form = find("#sign-in");
const { password } = form.elements;

fill(form, { account: localStorage.getItem(LAST) });
find(find(":checked", form) ? "[name=password]" : "[name=account]", form).focus();

form.addEventListener("click", ({ target, detail: clicks }) => {
  if (target.name !== "account") return;
  say(form);
  if (clicks) password.focus(); // and not for the arrow keys
});

form.onsubmit = (event) => {
  event.preventDefault();
  attempt(form, async () => {
    const said = valuesOf(form);
    await request(form.action, said, { patience_s: 30 }).catch((problem) => {
      password.select();
      throw problem;
    });
    localStorage.setItem(LAST, said.account);
    location.reload();
    await new Promise(() => {}); // a second tap must not sign in again
  });
};

// Someone may have signed in in another tab.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) request("/me/state").then(({ person }) => person && location.reload(), () => {});
});
