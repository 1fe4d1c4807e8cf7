// The form for a new reader study follows its case set, and adds up the cases.

import { find, findAll } from "../dom.js";
import "../page.js";

find("[name=set_id]").onchange = ({ target }) => location.assign(`?set_id=${target.value}`);
find("#new-reader-study").oninput = () => {
  const total = find("#total");
  if (total) total.value = findAll("[data-within]").reduce((sum, input) => sum + Number(input.value), 0);
};
