"""Random visits in Chromium, against `umbo serve` in a process of its own, while all that can go wrong does."""

import random
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from tests.web.chromium import LAPTOP, button, open_step, tick
from umbo.clinic.records import Stage, Store

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext, from Poppler")

STEPS = 7
SIDES = ("right", "left")
SHOWN = """() => {
  const ticked = (selector) => [...document.querySelectorAll(`${selector}:checked`)].map((box) => box.value).sort();
  const capture = (side) => document.querySelector(`#state-${side}`).dataset.capture;
  const ear = (side) => [ticked(`[data-entry="${side}.findings"] [name=conditions]`), capture(side)];
  return [ear("right"), ear("left"), ticked("[name=red_flags]"), document.querySelector("[name=note]").value];
}"""
IS_KEPT = """async () => {
  const [database, outbox] = await Promise.all(["database", "outbox"].map((n) => import(`/static/js/outbox/${n}.js`)));
  await new Promise((resolve) => setTimeout(resolve, 100));
  while (outbox.hasWaiting() && (await database.all()).length === 0);
}"""


def as_shown(visit):
    ears = ([sorted(ear.findings.conditions), ear.capture.id if ear.capture else ""] for ear in visit.ears)
    return [*ears, sorted(visit.entries.red_flags), visit.entries.note]


class Server:
    def __init__(self, data):
        self.data, self.port = data, 0
        self.start()

    def start(self):
        command = [sys.executable, "-m", "umbo", "serve", "--no-browser", "--port", str(self.port), "--data", self.data]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        self.link = next(found[0] for line in self.process.stdout if (found := re.search(r"http://\S+key=\S+", line)))
        self.url, self.port = self.link.partition("/sign-in")[0], urlsplit(self.link).port

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Examiner:
    """Each step is a method. `captures` counts what each ear must have in the end."""

    def __init__(self, page, server, dice, photo, expect):
        self.page, self.server, self.dice, self.photo, self.expect = page, server, dice, photo, expect
        self.word, self.captures, self.faults = "", {}, []
        page.route(re.compile("/(room/draft|room/save|captures/file)$"), self.pass_on)

    def pass_on(self, route):
        from playwright.sync_api import Error

        fault = self.faults.pop() if self.faults else None
        with suppress(Error):  # the page may be gone
            if fault is None:
                return route.continue_()
            for _ in range({"lose the request": 0, "lose the answer": 1, "repeat": 2}[fault]):
                if "/room/" in route.request.url:  # Playwright cannot send a file again
                    route.fetch()
            return route.abort()

    def settle(self):
        open_step(self.page, re.compile("Save|Amendment"))
        self.page.locator("[name=note]").dispatch_event("change")
        self.expect(
            self.page.get_by_text(re.compile("not stored yet|Not read yet")).locator("visible=true")
        ).to_have_count(0)

    def go_to(self, side):
        self.page.locator(f'.steps [data-go="{side}"]').click()

    def diagnose(self):
        self.go_to(self.dice.choice(SIDES))
        tick(self.page, self.dice.choice(["Wax", "Perforation", "Normal"]))

    def flag(self):
        self.go_to("finish")
        self.dice.choice(self.page.locator("[name=red_flags]").all()).click()

    def write(self):
        self.go_to("finish")
        self.page.locator("[name=note]").fill(f"{self.word} {self.dice.randrange(1000)}")

    def capture(self):
        self.go_to("finish")
        self.page.locator("#file").set_input_files(self.photo)
        side = self.dice.choice(SIDES)
        self.page.get_by_role("dialog").get_by_role("button", name=f"{side} ear").click()
        self.page.evaluate(IS_KEPT)
        self.captures[side] += 1

    def reload(self):
        before = self.page.evaluate(SHOWN)
        self.page.reload()
        self.page.locator("#room[data-at]").wait_for()
        if self.page.locator("#author").count():
            self.page.get_by_label("Your name").fill("Dr Osei")
            self.page.keyboard.press("Enter")
        after = self.page.evaluate(SHOWN)
        assert [after[0][0], after[1][0], *after[2:]] == [before[0][0], before[1][0], *before[2:]]

    def kill(self):
        self.write()
        self.server.kill()
        self.flag()
        self.diagnose()
        self.server.start()

    def second_tab(self):
        """It opens the same visit, and types once it is out of date."""
        self.write()
        self.settle()
        self.page.wait_for_url("**/examine*")
        other = self.page.context.new_page()
        other.goto(self.page.url)
        if not other.locator("#author").count():
            with self.page.expect_response(lambda answer: answer.ok and "again" in (answer.request.post_data or "")):
                self.page.locator("[name=note]").fill(f"{self.word} again {self.dice.randrange(1000)}")
            other.locator("[name=note]").fill("Stale")
            button(other, "Reload").click()
        other.close()

    def work(self, *steps):
        pool = [self.diagnose, self.flag, self.write, self.capture, self.reload]
        steps = [*steps, *self.dice.choices(pool, k=STEPS - len(steps))]
        self.dice.shuffle(steps)
        for step in steps:
            self.faults[:] = self.dice.choice([[], ["lose the request"], ["lose the answer"], ["repeat"]])
            step()

    def save(self):
        """What the screen showed when it was saved."""
        self.settle()
        shown = self.page.evaluate(SHOWN)
        self.faults[:] = [self.dice.choice(["lose the request", "lose the answer", "repeat"]), None]
        saved = self.page.get_by_role("link", name="Print report")
        for _ in range(10):
            self.page.evaluate("() => document.querySelector('#save')?.requestSubmit()")
            self.page.wait_for_timeout(500)
            saved.or_(self.page.locator("#save .problem:not(:empty)")).wait_for()
            if saved.count():
                return shown
        pytest.fail(self.page.locator("#save .problem").inner_text())


@pytest.mark.parametrize("seed", [1, 2])
def test_each_record_is_what_was_shown_as_saved(chromium, expect, ear_photo, tmp_path, seed):
    server, saved = Server(tmp_path / "clinic"), {}
    try:
        with chromium.new_context(**LAPTOP) as context, Store(server.data) as store:
            page = context.new_page()
            page.add_init_script("localStorage.setItem('umbo.automatic', 'false')")
            page.goto(server.link)
            examiner = Examiner(page, server, random.Random(seed), ear_photo, expect)
            for word, mishap in zip(
                ("Quokka", "Zebu", "Ibex"), (examiner.kill, examiner.second_tab, examiner.reload), strict=True
            ):
                examiner.word, examiner.captures = word, dict.fromkeys(SIDES, 0)
                page.goto(server.url)
                examiner.go_to("finish")
                page.get_by_role("textbox", name="Name", exact=True).fill(word)
                page.get_by_label("Examined by").fill("A. Nurse")
                examiner.work(mishap, examiner.capture)
                saved[word] = examiner.save(), dict(examiner.captures)
                if examiner.dice.random() < 0.5:
                    visit = store.visits.get(page.url.rpartition("/")[2])
                    page.get_by_role("link", name="Amend").click()
                    page.wait_for_url("**/examine*")
                    examiner.reload()
                    examiner.work()
                    assert store.visits.get(visit.id) == visit
                    saved[word] = examiner.save(), dict(examiner.captures)
                visits = {visit.patient.name: visit for visit in store.visits.each(*Stage)}
                assert len(store.patients.search("")) == store.visits.count(*Stage) == len(saved)
                for name, visit in visits.items():
                    assert (as_shown(visit), {ear.side: len(ear.captures) for ear in visit.ears}) == saved[name]
            for name, visit in visits.items():
                note, fhir, report = (
                    page.request.get(f"{server.url}/visits/{visit.id}/{export}").body()
                    for export in ("note.txt", "fhir.json", "report.pdf")
                )
                printed = subprocess.run(["pdftotext", "-", "-"], input=report, capture_output=True, check=True).stdout
                text = (note + fhir + printed).decode()
                assert {word for word in (*saved, "Stale") if word in text} == {name}
    finally:
        server.kill()
