// <umbo-viewer>: one ear's best frames or its clip, with the outline on or off. Its markup is templates/components/viewer.html.

class Viewer extends HTMLElement {
  #frame = 0;

  connectedCallback() {
    const frames = [...this.querySelectorAll(".frames button")];
    const outline = this.querySelector(".outline");
    const [picture, clip] = ["figure img", "video"].map((selector) => this.querySelector(selector));
    const show = () => {
      const isOutlined = this.#frame === 0 && outline?.ariaPressed === "true";
      picture.src = isOutlined ? this.getAttribute("outlined") : frames[this.#frame].querySelector("img").src;
      if (clip) clip.hidden = isOutlined;
      for (const [index, frame] of frames.entries()) frame.ariaPressed = String(index === this.#frame);
      if (outline) outline.disabled = this.#frame !== 0; // the outline belongs to the best frame
    };
    this.onclick = ({ target }) => {
      const button = target.closest("button");
      if (!button) return;
      if (button === outline) outline.ariaPressed = String(outline.ariaPressed !== "true");
      else this.#frame = frames.indexOf(button);
      show();
    };
  }
}

customElements.define("umbo-viewer", Viewer);
