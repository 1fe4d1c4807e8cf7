"""The next case of a reader study, with 30 readers at once: `umbo serve` in its own process, and real Chromium.

python -m benchmarks.study [--large]     needs Playwright, and chromium on PATH. --large has 1,000 cases, not 100
"""

import http.client
import json
import random
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter, sleep
from urllib.parse import urlsplit

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.measure import DATA, header, row
from benchmarks.room import served, signed_in
from tests.pictures import in_speculum, load
from tests.research.studies.sets import CLASSES
from tests.web.chromium import LAPTOP, button, launch
from tests.web.reader_studies import add_readers, links_on, new_reader_study, submission
from umbo.clinic.records import Store
from umbo.research.studies.importing import PHOTO_SIDE

READERS = 30
THINKING_S = 1.0  # on average. The Asan study's readers took a median of 3 s
PACED_TURNS, BURSTS = 12, 8

# From the key to the first frame that is painted with the next picture.
NEXT_CASE = """async () => {
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, code: "", bubbles: true }));
  const picture = () => document.querySelector("figure img");
  const before = picture();
  press("1");
  const pressed = performance.now();
  press("Enter");
  while (picture() === before || !picture().complete) await new Promise(requestAnimationFrame);
  await picture().decode();
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - pressed;
}"""


class Reader:
    """A bare client, which leaves the cores to the server."""

    def __init__(self, link):
        address = urlsplit(link)
        self.connection = http.client.HTTPConnection(address.netloc, timeout=60)
        self.connection.request("GET", f"{address.path}?{address.query}")
        with self.connection.getresponse() as response:
            response.read()
        self.home, self.cookie = response.headers["location"], response.headers["set-cookie"].partition(";")[0]
        self.screen = json.loads(self.ask(f"{self.home}act", {"action": "begin"}))
        self.connection.close()

    def ask(self, path, body=None):
        headers = {"Cookie": self.cookie, "Content-Type": "application/json"}
        self.connection.request("POST" if body else "GET", path, body and json.dumps(body).encode(), headers)
        return self.connection.getresponse().read()

    def answer(self):
        before, self.screen = self.screen, json.loads(self.ask(f"{self.home}answer", submission(self.screen)))
        assert self.screen["ticket"] not in (None, before["ticket"])

    def fetch_icon(self):
        self.ask("/static/umbo.svg")


def timed(readers, job, turns, wait):
    def read_cases(reader):
        times = []
        reader.connection.close()  # the server ends an idle one
        for _ in range(turns):
            wait()
            started = perf_counter()
            job(reader)
            times.append(1000 * (perf_counter() - started))
        return times

    with ThreadPoolExecutor(len(readers)) as pool:
        return np.concatenate(list(pool.map(read_cases, readers)))


def think():
    sleep(random.uniform(0, 2 * THINKING_S))


def in_chromium(link, others):
    with sync_playwright() as playwright, launch(playwright) as browser, ThreadPoolExecutor(1) as background:
        page = browser.new_page(**LAPTOP)
        page.goto(link)
        button(page, "Begin").click()
        page.locator("figure img").wait_for()
        crowd, times = background.submit(timed, others, Reader.answer, PACED_TURNS, think), []
        while not crowd.done() and len(times) < 40:
            times.append(page.evaluate(NEXT_CASE))
            sleep(0.2)
        return times, crowd.result()


def spread(times):
    return " / ".join(f"{value:.0f}" for value in np.percentile(times, [50, 95])) + " ms"


def main():
    size = 1000 if "--large" in sys.argv else 100
    photo = DATA / "teaching/AOM/001.jpg"
    pixels = cv2.resize(load(photo) if photo.exists() else in_speculum(), (PHOTO_SIDE, PHOTO_SIDE))
    with tempfile.TemporaryDirectory() as folder, served(folder) as link, Store(Path(folder)) as store:
        owner, labels = signed_in(link), CLASSES * (size // len(CLASSES))
        url, _ = new_reader_study(
            owner, store, labels, ["In Chromium"], pixels=pixels, counterbalanced=True, time_limit_s=600
        )
        add_readers(owner, url, [f"Reader {number}" for number in range(READERS)])
        watched, *links = links_on(owner, url)
        readers = list(map(Reader, links))
        shown, paced = in_chromium(watched, readers)
        header(f"Next case of {size}, with {READERS} readers", "Median / 95th percentile", "Floor: a static icon")
        row("Key to painted picture in Chromium, beside the 30", spread(shown), "")
        floor = timed(readers, Reader.fetch_icon, 4, think)
        row("Answer stored and next picture received, one a second each", spread(paced), spread(floor))
        together = threading.Barrier(READERS).wait
        bursts = (spread(timed(readers, job, BURSTS, together)) for job in (Reader.answer, Reader.fetch_icon))
        row("The same, all in the same instant", *bursts)


if __name__ == "__main__":
    main()
