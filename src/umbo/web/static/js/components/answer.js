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

  /** Whether a study's question has its diagnosis, which may be "cannot be judged". */
  get isAnswered() {
    return Boolean(this.querySelector("[name=diagnosis]:checked"));
  }

  get answer() {
    const ticked = [...this.querySelectorAll("[name=findings]:checked")].map(({ value }) => [value, "yes"]);
    const features = [...this.querySelectorAll("select")].filter(({ value }) => value).map(({ name, value }) => [name, value]);
    return {
      diagnosis: this.querySelector("[name=diagnosis]:checked")?.value || null,
      findings: Object.fromEntries([...ticked, ...features]),
    };
  }

  set answer({ diagnosis, findings }) {
    for (const input of this.querySelectorAll("[name=diagnosis]")) input.checked = input.value === diagnosis;
    for (const input of this.querySelectorAll("[name=findings]")) input.checked = findings[input.value] === "yes";
    for (const menu of this.querySelectorAll("select")) menu.value = findings[menu.name] ?? "";
  }
}

customElements.define("umbo-answer", Answer);
