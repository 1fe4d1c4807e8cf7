"""The examination room as it is used: `umbo serve` in its own process, 50,000 synthetic visits, and real Chromium.

python -m benchmarks.room     needs Playwright, and chromium on PATH
"""

import re
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, sleep

import httpx2
from playwright.sync_api import sync_playwright

from benchmarks.measure import UMBO, header, row, side_by_side
from benchmarks.records import fill
from tests.clinic.records.clinic import capture, saved_visit
from tests.web.chromium import LAPTOP, button, choose_ear, film, launch
from tests.web.sending import Tab, after, send_live, stream
from umbo.clinic.records import Store
from umbo.core.demo import demo_frames
from umbo.core.model.runtime import on_one_core
from umbo.core.pipeline.guidance import Guide
from umbo.core.pipeline.predictor import Predictor
from umbo.core.pipeline.selection import frame_at
from umbo.io.media.encoding import as_jpeg

VISITS = 50_000
ROUNDS = 3
WATCHED_MS = 4000
ROOMS = 5
RATE = 30  # the frames a second that the page sends

# Times are taken inside the page, since Playwright's own events would copy every frame.
INSTRUMENTS = """
localStorage.setItem("umbo.automatic", "false");
window.answers = [];
const send = fetch;
window.fetch = async (url, options) => {
  const sent = performance.now();
  const answer = await send(url, options);
  if (String(url).startsWith("/room/guidance") && answer.ok) answers.push([sent, performance.now()]);
  return answer;
};
"""
STOP = """async () => {
  const stopped = performance.now();
  document.querySelector("#primary").click();
  const picture = () => document.querySelector(".review:not([hidden]) figure img");
  while (!picture()?.naturalWidth) await new Promise(requestAnimationFrame);
  return performance.now() - stopped;
}"""


@contextmanager
def served(data):
    arguments = [*UMBO, "serve", "--no-browser", "--port", "0", "--data", data]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://\S+key=\S+", line)))
        finally:
            process.terminate()


def signed_in(link):
    client = httpx2.Client(base_url=link.partition("/sign-in")[0], follow_redirects=True, timeout=60)
    client.get(link).raise_for_status()
    return client


def examine(page, link, *, records):
    """Frames a second, each frame's wait in ms, and ms from stopping to the reading with its picture."""
    page.goto(link)
    choose_ear(page, "Right")
    button(page, "Capture now").wait_for()
    if records:
        button(page, "Record clip").click()
    page.evaluate("() => (answers.length = 0)")
    page.wait_for_timeout(WATCHED_MS)
    answers = page.evaluate("() => answers")
    rate = 1000 * (len(answers) - 1) / (answers[-1][1] - answers[0][1])
    taken = page.evaluate(STOP)
    page.wait_for_load_state("networkidle")
    return rate, max(got - sent for sent, got in answers), taken


def in_chromium(link, frames, folder):
    predictor, jpegs = Predictor(), [as_jpeg(frame, 90) for frame in frames]

    @on_one_core()
    def guide_alone():
        guide = Guide(predictor.detector)
        for at, jpeg in enumerate(jpegs):
            guide.add(frame_at(jpeg, at / RATE))

    guiding_s, reading_s = side_by_side(
        guide_alone, lambda: predictor.predict(predictor.select(*frames[:4])), repeats=1
    )
    header("Chromium, 1280 x 720", "Frames a second", "Slowest frame, ms", "Stop to reading, ms", "Slowest, ms")
    with sync_playwright() as playwright, launch(playwright, *film(folder / "ear.mjpeg", frames)) as browser:
        page = browser.new_page(**LAPTOP)
        page.add_init_script(INSTRUMENTS)
        for name, records in {"Capture": False, "While recording a clip": True}.items():
            rates, waits, taken = zip(*(examine(page, link, records=records) for _ in range(ROUNDS)), strict=True)
            figures = statistics.median(rates), max(waits), statistics.median(taken), max(taken)
            row(name, *(f"{figure:.0f}" for figure in figures))
    row("Floor: no browser, server or disk", f"{len(jpegs) / guiding_s:.0f}", "", f"{reading_s * 1e3:.0f}", "")


def over_http(client, store, visit):
    def get(url):
        return lambda: client.get(url).raise_for_status()

    def search(query):
        return lambda: client.post("/patients/search", json={"query": query}).raise_for_status()

    header(f"{VISITS:,} visits", "Over HTTP, ms", "The store alone, ms")
    jobs = {f'Search "{q}"': (search(q), lambda q=q: store.patients.search(q)) for q in ("a", "kamo", "4/3/2019")} | {
        "Open a visit": (get(f"/visits/{visit.id}"), lambda: store.visits.get(visit.id)),
        "Open a patient with 20 visits": (
            get(f"/patients/{visit.patient.id}"),
            lambda: list(store.visits.each(patient_id=visit.patient.id)),
        ),
        "List the visits": (get("/visits"), store.visits.find),
    }
    for name, pair in jobs.items():
        row(name, *(f"{seconds * 1e3:.1f}" for seconds in side_by_side(*pair, repeats=7)))


def one_room(link, jpegs):
    """A whole two-ear visit as the page makes it. Gives frames a second, and the slower reading in ms."""
    client, rates, readings = signed_in(link), [], []
    tab = Tab(client)
    for side in ("right", "left"):
        send, sent, began, said = stream(client, "/room/guidance"), {}, perf_counter(), {"has_enough": False}
        while not said["has_enough"]:
            said = after(send(jpeg := jpegs[len(sent) % len(jpegs)]))
            sent[said["time_s"]] = jpeg
            sleep(max(0, began + len(sent) / RATE - perf_counter()))
        stopped = perf_counter()
        frames = [sent[time_s] for segment in said["segments"] for time_s in segment["times_s"]]
        after(send_live(client, said["segments"], frames, side, **tab.reference))
        after(tab.enter(chosen={side: None}))
        rates.append(len(sent) / (stopped - began))
        readings.append(1e3 * (perf_counter() - stopped))
    client.post("/patients/search", json={"query": "kamo"}).raise_for_status()
    client.get(
        after(tab.save(new_patient={"identifier": tab.visit}, examiner="N"))["go"] + "/report.pdf"
    ).raise_for_status()
    return min(rates), max(readings)


def rooms(link, frames):
    jpegs = [as_jpeg(frame, 90) for frame in frames]
    header("Rooms at once, in step", "Visits", "Errors", "Fewest frames a second", "Slowest reading, ms")
    for count in (1, ROOMS):
        with ThreadPoolExecutor(count) as pool:
            jobs = [pool.submit(one_room, link, jpegs) for _ in range(count * 2)]
        rates, readings = zip(*(job.result() for job in jobs if not job.exception()), strict=True)
        row(count, len(jobs), len(jobs) - len(rates), f"{min(rates):.0f}", f"{max(readings):.0f}")


def main():
    frames = list(demo_frames(seconds=3.5, width=1280, height=720))[45:]
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "data")) as store:
        taken = {"pixels": frames[0], "frames": 4}
        visit = capture(store, saved_visit(store, taken=taken), "right", by="D", **taken)
        fill(store.folder / "records.sqlite", visit, VISITS)
        with served(store.folder) as link:
            in_chromium(link, frames, Path(folder))
            over_http(signed_in(link), store, visit)
            rooms(link, frames)


if __name__ == "__main__":
    main()
