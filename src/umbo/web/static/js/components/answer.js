// <umbo-answer>: a clinician's diagnosis of one ear. Its markup is templates/components/answer.html.

class Answer extends HTMLElement {
  connectedCallback() {
    // The server refuses "normal" beside any other condition. This spares the clinician that message.
    this.onchange = ({ target }) => {
      const exclusive = "[name=conditions]:checked, [name=drum_not_seen]:checked";
      if (!target.matches(exclusive)) return;
      for (const other of this.querySelectorAll(exclusive)) {
        if (other !== target && [other.value, target.value].includes("normal")) other.checked = false;
      }
    };
  }
}

customElements.define("umbo-answer", Answer);
