import time

from tests.web.chromium import button, open_file, open_step, reading, tick
from tests.web.team import PASSWORD, add_team, hash_quickly
from umbo.clinic.people import Deed


def sign_in_as(page, name):
    page.get_by_role("radio", name=name).click()
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").dblclick()
    button(page, name).wait_for()


def switch_to(page, name):
    page.locator("#person").click()
    button(page, "Lock or switch person").click()
    sign_in_as(page, name)


def test_a_visit_outlives_a_lock_and_a_change_of_person(page, room_app, records, ear_photo, monkeypatch, expect):
    clinic, name = room_app.state.clinic, page.get_by_role("textbox", name="Name", exact=True)
    hash_quickly(monkeypatch)
    add_team(clinic)
    page.clock.install()
    page.reload()
    sign_in_as(page, "Esi")
    open_file(page, ear_photo, "Right")
    reading(page, "right").wait_for()
    tick(page, "Wax")
    open_step(page, "Save")
    name.fill("Ada Example")

    page.context.set_offline(True)
    page.get_by_label("Note").fill("Typed without a network")
    page.clock.fast_forward("11:00")
    expect(page.get_by_role("heading", name="Locked")).to_be_visible()
    assert "Ada" not in page.inner_text("body")
    clinic.sign_ins.clock = lambda: time.time() + 660
    page.context.set_offline(False)
    sign_in_as(page, "Esi")
    expect(page.get_by_label("Note")).to_have_value("Typed without a network")

    page.route("**/captures/file", lambda route: route.abort())
    open_step(page, "Left ear")
    with page.expect_file_chooser() as chooser:
        button(page, "Open file").click()
    chooser.value.set_files(ear_photo)
    expect(page.get_by_text("kept in this browser")).to_be_visible()
    switch_to(page, "Clément")
    page.unroute("**/captures/file")
    expect(page.get_by_text("It waits until Esi signs in")).to_be_visible()
    switch_to(page, "Esi")
    reading(page, "left").wait_for()
    tick(page, "Wax")

    switch_to(page, "Clément")
    open_step(page, "Save")
    expect(name).to_have_value("Ada Example")
    page.get_by_label("I confirm the diagnosis").check()
    button(page, "Save visit").click()
    page.get_by_role("link", name="Print report").wait_for()
    (visit,) = records.visits.each()
    assert (visit.entries.examiner, visit.confirmed_by) == ("Esi", "Clément")
    assert [entry.by for entry in clinic.log.latest(limit=99) if entry.deed is Deed.CAPTURED] == ["Esi", "Esi"]

    page.wait_for_load_state()  # or its scripts would be refused too
    clinic.devices.end(clinic.devices.all()[0].id)
    expect(page.get_by_text("scan a new pairing code")).to_be_visible()
