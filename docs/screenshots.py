"""Take the manual's screenshots, of the drawn ear and invented patients. Needs the test extra and Chromium."""

from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from tests.clinic.records.clinic import dated
from tests.web.chromium import LAPTOP, button, choose_ear, film, launch, open_step, reading, save_visit, tick
from umbo.clinic.records import Person, Store
from umbo.core.demo import demo_frames
from umbo.web.app import create_app
from umbo.web.serving import serving

IMAGES = Path(__file__).with_name("images")


def visit(page: Page, url: str) -> None:
    def save(name: str) -> None:
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(1500)  # for the server's answer to the last tap
        page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")

    choose_ear(page, "Right")
    reading(page, "right").wait_for()
    tick(page, "Normal")
    page.locator("#backup-notice").evaluate("notice => notice.remove()")  # these records are thrown away
    reading(page, "right").evaluate("reading => reading.scrollIntoView({ block: 'end' })")
    save("room")
    button(page, "Wrong side?").click()
    save("wrong-side")
    button(page, "Cancel").click()
    button(page, "Examine left ear").click()
    reading(page, "left").wait_for()
    tick(page, "Normal")
    button(page, "Finish visit").click()
    page.get_by_label("I confirm the diagnosis").check()
    save("finish")
    save_visit(page, "Example Patient", "Example Nurse")
    save("visit")
    page.goto(f"{url}/due")
    save("due")
    page.get_by_role("main").get_by_role("link", name="Examine").first.click()
    choose_ear(page, "Left")
    reading(page, "left").wait_for()
    tick(page, "Acute otitis media")
    open_step(page, "Save")
    tick(page, "Ear pain")
    page.locator("#asks-severe[data-asked]").wait_for(state="attached")
    page.locator("#step-brief button").click()
    save("next-step")
    page.goto(f"{url}/studies")
    save("studies")


def add_earlier_visits(data: Path) -> None:
    with Store(data) as store:
        for name, born, days_ago, found in (
            ("Ada Example", "2021-03-04", 55, "perforation"),
            ("Ben Example", "1984-11-20", 9, "attic_retraction"),
            ("Cleo Example", "2022-06-15", 98, "effusion"),
            ("Dev Example", "2019-01-30", 30, "tube"),
        ):
            dated(
                store, days_ago, store.patients.add(Person(name=name, birth_date=born)), left=[found], right=["normal"]
            )


def main() -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        camera = film(Path(scratch, "ear.mjpeg"), demo_frames(seconds=5, width=960, height=720))
        data = Path(scratch, "records")
        add_earlier_visits(data)
        with serving(create_app(data), data) as server, launch(playwright, *camera) as browser:
            page = browser.new_context(**LAPTOP).new_page()
            page.set_default_timeout(120_000)
            page.goto(server.link)
            visit(page, server.url)


if __name__ == "__main__":
    main()
