// The participant's page. It shows the step that the server sends, and holds an answer until the server has it.

import { request } from "../api.js";
import "../components/answer.js";
import "../components/viewer.js";
import { find, sleep } from "../dom.js";
import { say } from "../forms.js";
import { dismiss, notify } from "../notices.js";
import { startClock } from "./clock.js";
import "./keys.js";

const RETRY_MS = 1000;
const PATIENCE_S = 10;

const main = find("#step");
const home = main.dataset.home;
const [UNSENT, DRAFT] = ["unsent", "draft"].map((name) => `umbo.${name}.${home}`);
let ticket, clock;

function show(step) {
  clock?.stop();
  main.innerHTML = step.html; // the server's own templates, which escape all typed text
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  ticket = step.ticket;
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  if (ticket && draft?.ticket === ticket) find("umbo-answer").answer = draft.answer;
  clock = startClock(find(".clock"), step.seconds_left, () => submit({ out_of_time: true }));
}

/** Asks until the server answers. An action is tried once, since it might start a clock with nobody there. */
async function move(path, body) {
  main.ariaBusy = "true";
  try {
    for (;;) {
      try {
        const step = await request(home + path, body, { patience_s: PATIENCE_S });
        if (path === "answer") [localStorage.removeItem(UNSENT), sessionStorage.removeItem(DRAFT)];
        dismiss("trouble");
        return show(step);
      } catch (problem) {
        if (!problem.isPassing || path === "act") return await refused(problem, path);
        const kept = path === "answer" ? "Your answer is kept, and will be sent." : "Trying again.";
        const why = [401, 403].includes(problem.status) ? "Open your link again." : problem.message;
        notify("trouble", `${why} ${kept}`, { lasting: true });
        await sleep(RETRY_MS);
      }
    }
  } finally {
    main.ariaBusy = "false";
  }
}

async function refused(problem, path) {
  if (path === "answer") localStorage.removeItem(UNSENT);
  dismiss("trouble");
  if (find(".moves", main)) say(find(".moves", main), problem.message);
  else if (path === "answer") await move("step");
  else notify("trouble", problem.message, { lasting: true });
}

function submit({ action = "", out_of_time = false }) {
  if (main.ariaBusy === "true") return;
  const form = find("umbo-answer");
  if (!form.isAnswered && !out_of_time) return say(find(".moves"), "Choose a diagnosis.");
  const reply = { ticket, answer: form.answer, action, out_of_time, seconds_left: clock.left() };
  clock.stop();
  localStorage.setItem(UNSENT, JSON.stringify(reply));
  move("answer", reply);
}

main.onsubmit = (event) => event.preventDefault();
main.onchange = () => {
  if (!ticket) return;
  say(find(".moves"));
  sessionStorage.setItem(DRAFT, JSON.stringify({ ticket, answer: find("umbo-answer").answer }));
};
main.onclick = ({ target }) => {
  const data = target.closest("[data-action]")?.dataset;
  if (!data || main.ariaBusy === "true") return;
  if ("answers" in data) submit({ action: data.action });
  else move("act", { action: data.action });
};
const unsent = JSON.parse(localStorage.getItem(UNSENT));
move(unsent ? "answer" : "step", unsent);
