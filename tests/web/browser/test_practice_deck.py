from tests.research.studies.sets import says, synthetic_set
from tests.web.chromium import PHONE, button

KEYS = {"normal": "1", "wax": "2"}


def test_a_teacher_makes_a_deck_and_a_trainee_works_through_it(page, chromium, records, expect):
    synthetic_set(records, [{"label": label, "model": says("effusion")} for label in KEYS for _ in range(4)])
    page.get_by_role("link", name="Studies").click()
    page.get_by_role("link", name="New deck").click()
    page.get_by_role("textbox", name="Name").fill("Autumn class")
    page.get_by_label("Cases in each test").fill("2")
    page.get_by_label("Practice answers").fill("1")
    button(page, "Make the deck").click()
    page.get_by_role("link", name="Cases and notes").click()
    expect(page.get_by_role("article")).to_have_count(2)
    for card in page.get_by_role("article").all():
        card.get_by_role("textbox").press_sequentially("Find the umbo.")
        expect(card.get_by_role("status")).to_have_text("saved")
    page.get_by_role("link", name="Class", exact=True).click()
    page.get_by_label("Names").fill("Ada")
    button(page, "Add trainees").click()

    with chromium.new_context(**PHONE) as context:
        trainee = context.new_page()
        trainee.goto(page.get_by_role("textbox", name="Link of Ada").input_value())

        def at(heading, *keys):
            expect(trainee.get_by_role("heading", name=heading, exact=True)).to_be_visible()
            assert trainee.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
            for key in keys:
                trainee.keyboard.press(key)

        at("Welcome", "Enter")
        at("Test before practice: 1 of 2", "1", "Enter")
        trainee.get_by_role("heading", name="2 of 2").wait_for()
        trainee.reload()
        at("Test before practice: 2 of 2", "1", "Enter")
        at("Your progress", "Enter")
        at("Practice case 1")
        expect(trainee.get_by_text("Find the umbo.")).to_have_count(0)
        at("Practice case 1", "2", "Enter")
        expect(trainee.get_by_text("Find the umbo.")).to_be_visible()
        expect(trainee.get_by_text("The model's error")).to_be_visible()
        expect(button(trainee, "Outline")).to_have_attribute("aria-pressed", "true")
        expect(trainee.locator(".alike img")).to_have_count(2)
        trainee.wait_for_function(
            "() => [...document.images].every((one) => one.loading === 'lazy' || one.naturalWidth)"
        )
        at("Practice case 1", "p")
        at("Your progress", "t")
        at("Test after practice: 1 of 2", "2", "Enter")
        at("Test after practice: 2 of 2", "2", "Enter")
        expect(trainee.get_by_text("0 percentage points")).to_be_visible()
        for address in (page.url, f"{page.url}/cases", f"{page.url}/progress.csv"):
            assert trainee.goto(address).status == 403

    page.reload()
    expect(page.get_by_role("row", name="Ada")).to_contain_text("50% 1/2")
    expect(page.get_by_text("Finished both tests")).to_be_visible()
