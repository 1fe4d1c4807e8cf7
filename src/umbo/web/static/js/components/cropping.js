// A rectangle on a picture, set by dragging or by four sliders.

const WHOLE = { left: 0, top: 0, right: 100, bottom: 100 };
const SMALLEST = 6; // percent: anything less was a click, which undoes the crop

/** Returns a function that gives the edges as shares of the picture, as `earlier` does. */
export function cropping(form, canvas, earlier) {
  const box = canvas.querySelector(".crop");
  const names = Object.keys(WHOLE);
  const edges = () => Object.fromEntries(names.map((name) => [name, form[name].valueAsNumber]));

  function set(rectangle) {
    const { left, top, right, bottom } = rectangle;
    for (const name of names) {
      form[name].value = rectangle[name];
      form[name].nextElementSibling.value = `${form[name].value}%`;
    }
    box.hidden = names.every((name) => rectangle[name] === WHOLE[name]);
    box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  }
  function pointOf({ clientX, clientY }) {
    const { x, y, width, height } = canvas.getBoundingClientRect();
    return [(clientX - x) / width, (clientY - y) / height].map((share) => 100 * Math.min(1, Math.max(0, share)));
  }

  canvas.onpointerdown = (down) => {
    const [x0, y0] = pointOf(down);
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (move) => {
      const [x1, y1] = pointOf(move);
      set({ left: Math.min(x0, x1), top: Math.min(y0, y1), right: Math.max(x0, x1), bottom: Math.max(y0, y1) });
    };
    canvas.onpointermove(down);
  };
  canvas.onlostpointercapture = () => {
    const { left, top, right, bottom } = edges();
    canvas.onpointermove = null;
    if (Math.min(right - left, bottom - top) < SMALLEST) set(WHOLE);
  };
  for (const name of names) form[name].oninput = () => set(edges());
  set(earlier ? Object.fromEntries(names.map((name) => [name, Math.round(100 * earlier[name])])) : WHOLE);
  return () => Object.fromEntries(Object.entries(edges()).map(([name, percent]) => [name, percent / 100]));
}
