// A screening day's register.

import { find } from "../dom.js";
import "../page.js";

find("#print").onclick = () => print();
