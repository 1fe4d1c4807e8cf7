import shutil

from tests.web.chromium import PHONE, button, choose_ear, open_step, reading


def test_a_day_from_the_class_list_to_the_register(sign_in, chromium, expect, room_app, records, ear_photo, tmp_path):
    names = [f"Child {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]
    (tmp_path / "list.csv").write_text("Name;Born\n" + "".join(f"{name};04/03/2019\n" for name in names))
    (camera := tmp_path / "camera").mkdir()
    room_app.state.clinic.camera_folder.choose(str(camera))
    page = sign_in(chromium, PHONE)
    children, next_child = page.locator("#children li"), page.locator("#children [aria-current]")

    page.get_by_role("link", name="Screening").click()
    page.get_by_label("School or place").fill("Hill School")
    button(page, "Begin").click()
    page.get_by_role("link", name="Import a class list").click()
    page.wait_for_url("**/import")
    page.get_by_label("CSV or Excel file").set_input_files(tmp_path / "list.csv")
    page.get_by_label("4 March 2019").check()
    button(page, "Add to the list").dblclick()
    expect(children).to_have_count(20)
    other_phone = page.context.new_page()
    other_phone.goto(page.url)
    page.bring_to_front()

    children.nth(16).get_by_role("button", name="Mark absent").dblclick()
    expect(children.nth(16)).to_have_attribute("data-state", "absent")
    with page.expect_response("**/camera-folder/offers"):
        children.nth(15).get_by_role("button", name="Child P").dblclick()
    choose_ear(page, "Left")
    shutil.copy(ear_photo, camera / "1.jpg")
    expect(page.get_by_role("dialog").get_by_role("button", name="Left ear")).to_be_focused()
    page.keyboard.press("Space")
    reading(page, "left").wait_for()
    open_step(page, "Save")
    page.get_by_label("Examined by").fill("A. Nurse")
    button(page, "Save visit").click()
    expect(next_child).to_contain_text("Child R")
    expect(next_child).to_be_in_viewport()

    (visit,) = records.visits.each()
    assert (visit.patient.name, str(visit.patient.birth_date)) == ("Child P", "2019-03-04")
    assert [(capture.side, capture.original_name) for capture in visit.captures] == [("left", "1.jpg")]
    page.keyboard.press("Space")
    expect(page.locator("#child-in-room")).to_contain_text("Child R")
    other_phone.bring_to_front()
    expect(other_phone.locator('#children [data-state="seen"]')).to_contain_text("Child P")
    other_phone.get_by_role("link", name="Register").click()
    expect(other_phone.get_by_role("rowheader").first).to_contain_text("Child P")
