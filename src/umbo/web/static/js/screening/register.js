// A screening day's register.

import { find, findAll } from "../dom.js";
import "../page.js";

find("#print").onclick = () => print();
for (const menu of findAll("#group")) {
  menu.onchange = () => {
    const address = new URL(location);
    address.searchParams.set("group", menu.value);
    location.replace(address);
  };
}
