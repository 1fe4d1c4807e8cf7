// Focus, brightness and zoom, as far as the camera offers them.

import { element } from "../dom.js";
import { gettext } from "../gettext.js";

// Cameras name brightness in different ways. The first that one has is used, with the mode that lets it act.
const ADJUSTMENTS = [
  { label: gettext("Focus"), automaticLabel: gettext("Automatic focus"), ways: [["focusDistance", "focusMode"]] },
  {
    label: gettext("Brightness"),
    automaticLabel: gettext("Automatic brightness"),
    ways: [["brightness"], ["exposureCompensation"], ["exposureTime", "exposureMode"]],
  },
  { label: gettext("Zoom"), ways: [["zoom"]] },
];

export function offerAdjustments(container, track) {
  const offered = track.getCapabilities?.() ?? {};
  const apply = (wanted) => track.applyConstraints({ advanced: [wanted] }).catch(() => {}); // the picture shows if it took
  const controls = [];
  for (const { label, automaticLabel, ways } of ADJUSTMENTS) {
    const [name, mode] = ways.find(([way]) => offered[way]?.max > offered[way]?.min) ?? [];
    if (!name) continue;
    const { min, max, step } = offered[name];
    const slider = element("input", { type: "range", min, max, step: step || "any", value: track.getSettings()[name] ?? min });
    const automatic = element("input", { type: "checkbox", checked: track.getSettings()[mode] === "continuous" });
    slider.oninput = () => {
      automatic.checked = false;
      apply({ ...(mode && { [mode]: "manual" }), [name]: slider.valueAsNumber });
    };
    automatic.onchange = () => apply({ [mode]: automatic.checked ? "continuous" : "manual" });
    controls.push(element("label", { className: "slider" }, label, slider));
    if (offered[mode]?.includes("continuous")) {
      controls.push(element("label", { className: "tick" }, automatic, automaticLabel));
    }
  }
  if (controls.length === 0) controls.push(element("p", {}, gettext("This camera offers no focus, brightness or zoom here.")));
  container.replaceChildren(...controls);
}
