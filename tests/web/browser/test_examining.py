import re
import wave

import numpy as np
import pytest

from tests.pictures import in_speculum
from tests.web.chromium import (
    ALLOWED,
    BUILT_IN_CAMERA,
    button,
    choose_ear,
    film,
    launch,
    open_file,
    reading,
    save_visit,
    tick,
)
from tests.web.voice.speech import speech
from umbo.clinic.records import Person, Stage
from umbo.core.demo import demo_frames
from umbo.io.media import open_media

KEEP_STREAM = """() => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wanted) => (window.stream = await open(wanted));
}"""


def only_draft(records):
    (draft,) = records.visits.each(Stage.DRAFT)
    return draft


def test_a_nurse_examines_both_ears_and_prints_the_report(driver, sign_in, records, expect, tmp_path):
    with launch(driver, *film(tmp_path / "demo.mjpeg", demo_frames(seconds=5, width=640, height=480))) as browser:
        page, addresses = sign_in(browser), []
        page.on("request", lambda request: addresses.append(request.url))
        choose_ear(page, "Right")
        expect(reading(page, "right")).to_contain_text("Not assessed")
        expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)
        tick(page, "Normal")
        button(page, "Examine left ear").click()
        reading(page, "left").wait_for()
        for name in ("Normal", "Wax", "Drum not seen"):
            tick(page, name)
        button(page, "Finish visit").click()
        page.get_by_label("I confirm the diagnosis").check()
        save_visit(page, "Zoë Quist")
        report = page.request.get(page.get_by_role("link", name="Print report").evaluate("(link) => link.href"))
        assert report.body().startswith(b"%PDF")
        assert not any("Quist" in address for address in [*addresses, page.title()])
    (visit,) = records.visits.each()
    assert (visit.patient.name, visit.confirmed_by) == ("Zoë Quist", "A. Nurse")
    assert [ear.findings.diagnosis for ear in visit.ears] == ["normal", "wax, drum not seen"]
    assert [(capture.side, bool(capture.original)) for capture in visit.captures] == [("right", True), ("left", True)]


def test_a_real_clip_is_captured_by_itself(driver, sign_in, records, real_data, tmp_path):
    with open_media(real_data / "video/drum.mp4") as media:
        camera = film(tmp_path / "drum.mjpeg", (frame.rgb() for frame in media.frames(15)))
    with launch(driver, *camera) as browser:
        page = sign_in(browser)
        choose_ear(page, "Left")
        reading(page, "left").wait_for()
    assert only_draft(records).ear("left").capture.reading.status in ("read", "uncertain")


def test_the_pedal_does_a_whole_examination_and_unticks_nothing(by_hand, records, expect):
    page = by_hand
    page.clock.install()
    page.keyboard.press("l")
    button(page, "Capture now").wait_for()
    page.keyboard.press("Space")
    reading(page, "left").wait_for()
    tick(page, "Wax")
    page.clock.fast_forward(2000)
    page.keyboard.press("Space")
    button(page, "Capture now").wait_for()
    page.keyboard.press("Space")
    reading(page, "right").wait_for()
    visit = only_draft(records)
    assert ([c.side for c in visit.captures], visit.entries.left.findings.diagnosis) == (["left", "right"], "wax")
    with open_media(visit.captures[0].pictures[0]) as kept:
        pixels = next(kept.frames()).rgb().astype(int)
    assert np.abs(pixels - in_speculum()).mean() < np.abs(pixels[:, ::-1] - in_speculum()).mean() / 2


def test_a_second_press_of_the_pedal_does_not_start_the_other_ear(by_hand, expect):
    page = by_hand
    page.evaluate("() => { performance.now = () => 1000; }")
    choose_ear(page, "Right")
    button(page, "Capture now").click()
    reading(page, "right").wait_for()
    page.keyboard.press("Space")
    expect(button(page, "Examine left ear")).to_be_visible()


def test_a_recording_is_kept_and_a_cropped_frame_of_it_can_be_read(by_hand, records, expect):
    page = by_hand
    choose_ear(page, "Right")
    button(page, "Record clip").click()
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"0:(0[2-9]|[1-5])"))
    with page.expect_response(re.compile("/original|/file")):
        button(page, "Stop recording").click()
    page.get_by_role("button", name="Trim").click()
    page.get_by_role("slider", name="Frame").fill("2")
    page.get_by_text("Crop: drag").click()
    page.get_by_role("slider", name="Left edge").fill("10")
    button(page, "Read this frame").click()
    page.get_by_text("chosen by hand, cropped").wait_for()
    whole, part = only_draft(records).captures
    with open_media(whole.original) as clip:
        assert clip.is_clip
    assert (part.reading.frames_used, part.prediction.width) == (1, 576)
    page.get_by_role("button", name="Trim").click()
    expect(page.get_by_role("slider", name="Frame")).to_have_value("2")
    expect(page.get_by_role("slider", name="Left edge")).to_have_value("10")
    button(page, "Cancel").click()
    button(page, "Wrong side?").click()
    page.get_by_role("button", name="Move this capture alone").click()
    reading(page, "left").wait_for()
    assert [capture.side for capture in only_draft(records).captures] == ["left", "left"]


def test_a_second_file_for_an_ear_is_asked_for_its_side(page, ear_photo, expect):
    open_file(page, ear_photo, "Right")
    reading(page, "right").wait_for()
    page.locator("#file").set_input_files(ear_photo)
    expect(page.get_by_role("dialog", name="Which ear")).to_be_visible()


def test_the_pedal_alone_does_a_known_patients_whole_visit(by_hand, server, records, expect):
    def press():
        page.clock.fast_forward(2000)
        page.keyboard.press("Space")

    def hold(steps):
        page.keyboard.down("Space")
        page.clock.run_for(900 * steps + 100)
        page.keyboard.up("Space")

    page, patient = by_hand, records.patients.add(Person(name="Ada Lee"))
    page.evaluate("() => localStorage.setItem('umbo.examiner', 'A. Nurse')")
    page.clock.install()
    page.goto(f"{server.url}/patients/{patient.id}")
    page.get_by_role("link", name="Examine this patient").click()
    button(page, "Examine right ear").wait_for()
    for side, steps in {"right": 1, "left": 2}.items():
        press()
        button(page, "Capture now").wait_for()
        press()
        reading(page, side).wait_for()
        page.clock.pause_at(page.evaluate("() => Date.now() / 1000 + 5"))
        hold(steps)
        page.clock.resume()
    press()
    page.clock.pause_at(page.evaluate("() => Date.now() / 1000 + 5"))
    hold(1)
    page.wait_for_function("async () => !(await import('/static/js/outbox/outbox.js')).hasWaiting()")
    press()
    page.get_by_role("link", name="Print report").wait_for()
    (visit,) = records.visits.each(patient_id=patient.id)
    assert ([ear.findings.diagnosis for ear in visit.ears], visit.confirmed_by) == (["normal", "wax"], "A. Nurse")


def test_saying_capture_takes_the_picture(driver, sign_in, tmp_path):
    pytest.importorskip("pocketsphinx")
    with wave.open(str(tmp_path / "room.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(speech(1.5, "capture", 1))
    microphone = f"--use-file-for-fake-audio-capture={tmp_path / 'room.wav'}"
    with launch(driver, ALLOWED, BUILT_IN_CAMERA, microphone) as browser:
        page = sign_in(browser)
        choose_ear(page, "Right")
        with page.expect_response("**/captures/live") as captured:  # this camera shows no ear, so only a word captures
            button(page, "Voice").click()
        assert captured.value.ok


def test_the_chosen_camera_is_remembered_and_can_be_focused(driver, sign_in, expect):
    with launch(driver, ALLOWED, f"{BUILT_IN_CAMERA}=device-count=2") as browser:
        page = sign_in(browser, permissions=["camera"])
        choose_ear(page, "Right")
        page.get_by_label("Camera", exact=True).select_option(label="fake_device_1")
        page.reload()
        page.evaluate(KEEP_STREAM)
        choose_ear(page, "Right")
        page.get_by_text("Adjust", exact=True).click()
        page.get_by_role("slider", name="Focus").press("End")
        page.wait_for_function("() => stream.getTracks()[0].getSettings().focusDistance === 100")
        assert page.evaluate("() => stream.getTracks()[0].label") == "fake_device_1"
        expect(page.get_by_role("slider", name="Brightness")).to_be_visible()


def test_a_denied_camera_says_what_to_do(driver, sign_in, expect):
    with launch(driver, f"{ALLOWED}=deny", BUILT_IN_CAMERA) as browser:
        page = sign_in(browser)
        choose_ear(page, "Right")
        expect(page.locator("#trouble")).to_contain_text(re.compile("blocked.*Allow it"))


def test_a_missing_camera_says_what_to_do(driver, sign_in, expect):
    with launch(driver, ALLOWED, f"{BUILT_IN_CAMERA}=device-count=0") as browser:
        page = sign_in(browser)
        choose_ear(page, "Right")
        expect(page.locator("#trouble")).to_contain_text(re.compile("No camera.*Plug in"))


def test_an_unplugged_camera_says_so_and_resumes_when_plugged_in(by_hand, expect):
    page = by_hand
    page.evaluate(KEEP_STREAM)
    choose_ear(page, "Right")
    button(page, "Capture now").wait_for()
    page.evaluate("() => stream.getTracks()[0].dispatchEvent(new Event('ended'))")
    expect(page.get_by_role("heading", name="The camera was disconnected")).to_be_visible()
    page.evaluate("() => navigator.mediaDevices.dispatchEvent(new Event('devicechange'))")
    expect(page.get_by_text("Good", exact=True)).to_be_visible()


def test_a_retake_does_not_show_the_old_reading_beside_the_live_picture(by_hand, ear_photo, expect):
    open_file(by_hand, ear_photo, "Right")
    button(by_hand, "Retake").click()
    button(by_hand, "Capture now").wait_for()
    expect(reading(by_hand, "right")).to_be_hidden()
    button(by_hand, "Cancel").click()
    expect(reading(by_hand, "right")).to_be_visible()
