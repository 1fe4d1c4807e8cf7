from tests.clinic.records.clinic import dated
from tests.web.chromium import button, open_step, tick
from umbo.core.protocol import default_text


def box(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def test_from_an_overdue_recheck_to_an_overruled_referral_and_its_outcome(page, records, expect):
    first = dated(records, 100, left=["effusion"])
    page.get_by_role("link", name="Due").click()
    page.get_by_text("10 days overdue").wait_for()
    page.get_by_role("main").get_by_role("link", name="Examine").click()
    expect(page.locator("#due-at-start")).to_contain_text("Fluid behind the drum")
    open_step(page, "Left ear")
    page.get_by_role("region", name="Reading of the left ear").wait_for()
    tick(page, "Middle-ear effusion")
    page.get_by_role("region", name="Left ear", exact=True).get_by_text("Thresholds in dB HL").click()
    box(page, "1000 Hz").fill("40")
    page.keyboard.press("Tab")
    page.get_by_role("img", name="Left ear: Hearing not passed").wait_for()
    expect(page.locator("#steps-left")).to_contain_text("The fluid has lasted three months")

    open_step(page, "Save")
    box(page, "Examined by").fill("Dr Example")
    expect(box(page, "For how many days have the symptoms lasted?")).to_be_hidden()
    page.get_by_text("Change the step").click()
    page.get_by_label("Clinician's own step").select_option("specialist")
    box(page, "Days from the visit").fill("60")
    button(page, "Save visit").click()
    expect(page.locator("#save .problem")).to_have_text("Say who changes the step, and why.")
    page.context.set_offline(True)
    box(page, "Why").fill("The next clinic is then")
    tick(page, "Vertigo")
    page.context.set_offline(False)
    page.reload()
    expect(page.locator("#step-brief")).to_contain_text("today; See an ear specialist or audiologist within 60 days")
    button(page, "Save visit").dblclick()
    page.get_by_role("link", name="Referral letter").wait_for()
    page.get_by_text("Decided by Dr Example: The next clinic is then").wait_for()
    assert [entry.step.action for entry in records.follow_ups.waiting()] == ["same_day", "specialist"]
    assert [entry.visit_id for entry in records.follow_ups.closed()] == [first.id]

    button(page, "Record outcome").first.click()
    page.get_by_role("radio", name="Was seen or treated").click()
    box(page, "Your name").fill("N")
    button(page, "Close entry").dblclick()
    button(page, "Reopen").click()
    page.get_by_text("The entry is open again.").wait_for()
    assert len(records.follow_ups.waiting()) == 2
    expect(page.get_by_label("Your name").first).to_have_value("N")

    page.get_by_role("link", name="Settings").click()
    page.get_by_text("Change the protocol").click()
    edited = default_text().replace('"Umbo default"', '"Ours"').encode()
    page.get_by_label("Edited protocol").set_input_files({"name": "ours.toml", "mimeType": "", "buffer": edited})
    button(page, "Load and use").click()
    page.get_by_text("from now on follow Ours 1").wait_for()
