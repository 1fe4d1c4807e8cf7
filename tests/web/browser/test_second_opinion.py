from base64 import b64encode

from tests.clinic.exchange.clinics import ask, introduce, take, two_ears
from tests.web.chromium import button
from umbo.clinic.records import Person, Store

DROP = """content => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0))], "cases"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_reviewer_answers_and_corrects_from_the_keyboard(page, records, expect, tmp_path):
    def press(keys, then):
        page.keyboard.type(keys)
        expect(page.get_by_role("heading", name=then)).to_be_visible()
        page.wait_for_load_state()

    with Store(tmp_path / "village") as village:
        introduce(village, records)
        calm, urgent = two_ears(village), two_ears(village, Person(name="<b>Bo</b>"), red_flags=["vertigo"])
        page.get_by_role("link", name="Review").click()
        page.wait_for_url("**/review")
        page.evaluate(DROP, b64encode(ask(village, records, calm, urgent)).decode())
        page.locator(".visit-row").first.focus()
        press("\n", then="<b>Bo</b>")
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
        picture, frame = (page.locator(part).first.bounding_box() for part in ("figure img", "figure"))
        assert picture == frame
        page.get_by_label("Your name").fill("Dr Example")
        page.keyboard.press("Escape")
        press("21racvery urgent\n", then="Ada Example")
        press("z", then="<b>Bo</b>")
        press("re\n", then="Ada Example")
        press("2in3\n", then="Second opinion")
        button(page, "Make the file").click()
        with page.expect_download() as replies:
            page.get_by_role("link", name="Save the file").click()
        assert take(village, replies.value.path().read_bytes()).updated == 2
        first, second = (village.visits.get(visit.id).opinions[0].reply.answer for visit in (urgent, calm))
    assert (first.right.words, first.left.words, first.comment) == ("normal", "acute otitis media", "very urgent")
    assert (first.action, second.left.retake, second.action, second.within_days) == ("same_day", True, "repeat", 3)
