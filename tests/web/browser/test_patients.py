from urllib.parse import urljoin

from tests.clinic.records.clinic import rearrange, saved_visit
from tests.web.chromium import button
from umbo.clinic.records import Person


def link(page, name):
    return page.get_by_role("link", name=name)


def open_page(page, path):
    page.goto(urljoin(page.url, path))


def test_a_search_and_its_page_are_kept_on_back_but_not_in_the_history(page, records, expect):
    for number in range(10, 45):
        records.patients.add(Person(name=f"Quist {number}", birth_date="2019-03-04"))
    records.patients.add(Person(name="Quist Older", birth_date="2018-03-04"))
    link(page, "Patients").click()
    page.get_by_role("searchbox").fill("quist March 2019")
    page.get_by_text("Matches 1 to 30").wait_for()
    button(page, "Next page").click()
    link(page, "Quist 44").click()
    button(page, "Delete patient").wait_for()
    page.go_back()
    page.get_by_text("Matches 31 to 35").wait_for()
    expect(page.get_by_role("searchbox")).to_have_value("quist March 2019")
    history = page.context.new_cdp_session(page).send("Page.getNavigationHistory")
    assert "quist" not in f"{history} {page.evaluate('() => history.state')}".lower()
    link(page, "Visits").click()
    link(page, "Patients").click()
    page.get_by_text("Patients 1 to 30").wait_for()
    page.wait_for_load_state()
    assert "quist" not in page.evaluate("() => JSON.stringify(sessionStorage)")


def test_two_records_are_merged_and_separated_again(page, records, expect):
    first = saved_visit(records, Person(name="Ada Exampel", birth_date="2019-03-04")).patient
    second = saved_visit(records, Person(name="Ada Example", identifier="17", birth_date="2019-03-04")).patient
    open_page(page, f"/patients/{first.id}")
    link(page, "Merge with a duplicate").click()
    page.get_by_text("1 found").wait_for()
    link(page, "Ada Example").click()
    expect(page.get_by_role("radio", name="Ada Example")).to_be_checked()  # it has the number
    page.get_by_label("Merged by").fill("Clerk")
    button(page, "Merge records").click()
    button(page, "Undo merge").wait_for()
    assert [visit.patient for visit in records.visits.each()] == [second, second]
    open_page(page, f"/patients/{first.id}")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ada Example")
    button(page, "Undo merge").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 visit goes back")
    page.get_by_label("Undone by").fill("Clerk")
    button(page, "Separate the records").click()
    page.get_by_text("The records are separate again").wait_for()
    assert [visit.patient for visit in records.visits.each()] == [first, second]


def test_a_picture_on_the_timeline_enlarges_and_leads_to_the_one_before(page, records, expect):
    older = saved_visit(records, diagnosis=["effusion"])
    newer = saved_visit(records, patient=older.patient)
    open_page(page, f"/patients/{older.patient.id}")
    small = page.get_by_role("button", name="Enlarge the left ear").first
    small.click()
    large = page.get_by_role("dialog").get_by_alt_text("Picture of the left ear")
    expect(large).to_have_attribute("src", f"/captures/{newer.captures[0].id}/pictures/0")
    assert large.bounding_box()["height"] > 2 * small.bounding_box()["height"]
    button(page, "Older").click()
    expect(large).to_have_attribute("src", f"/captures/{older.captures[0].id}/pictures/0")
    expect(page.get_by_role("dialog")).to_contain_text("Effusion", ignore_case=True)
    page.keyboard.press("Escape")
    expect(small).to_be_focused()


def test_a_withdrawn_capture_is_seen_and_put_back(page, records, expect):
    visit = saved_visit(records)
    rearrange(records, visit, removed=[visit.captures[0].id], by="N")
    open_page(page, f"/visits/{visit.id}")
    button(page, "Put back").click()
    page.get_by_label("Amended by").fill("Dr B")
    button(page, "Save amendment").click()
    expect(page.get_by_role("region", name="Left ear").get_by_alt_text("Picture of the left ear")).to_be_visible()
    assert records.visits.get(visit.id).amendments[-1].by == "Dr B"
