import pytest

from tests.pictures import in_speculum
from tests.web.firefox import FIREFOX, open_tab
from umbo.io.media import open_media
from umbo.io.media.encoding import as_jpeg, data_url

# Firefox cannot play a file as its camera, so a canvas stands in.
CAMERA = """() => {
  if (!isSecureContext) return; // a blank tab
  navigator.mediaDevices.getUserMedia = async () => {
    const ear = Object.assign(new Image(), { src: "PICTURE" });
    await ear.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: ear.width, height: ear.height });
    const drawing = canvas.getContext("2d");
    let step = 0;
    setInterval(() => drawing.drawImage(ear, step++ % 3, 0), 50);
    return canvas.captureStream();
  };
}"""


@pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr or firefox on PATH")
def test_a_nurse_examines_both_ears_in_firefox(server, records, tmp_path_factory):
    ear = in_speculum()
    with open_tab(tmp_path_factory.mktemp("profile")) as tab:
        tab.send("script.addPreloadScript", functionDeclaration=CAMERA.replace("PICTURE", data_url(as_jpeg(ear))))
        tab.open(server.link)
        for side, start, diagnosis in (("right", "Right ear", "Normal"), ("left", "Examine left ear", "Wax")):
            tab.click(start, "[aria-label=Viewfinder] button" if side == "right" else "button")
            tab.find("", f"[aria-label='Reading of the {side} ear'] h3")
            tab.click(diagnosis, "label")
        tab.click("Finish visit")
        tab.fill("Name", "Zoë Quist")
        tab.fill("Examined by", "A. Nurse")
        tab.click("I confirm the diagnosis")
        tab.click("Save visit")
        tab.find("Print report")
        tab.click("Patients")
        tab.fill("Search by", "zoe")
        tab.find("1 found")
        tab.click("Zoë Quist")
        tab.find("Right ear over time")
        tab.back()
        tab.find("1 found")
        assert tab.faults == []
    (visit,) = records.visits.each()
    assert (visit.patient.name, visit.confirmed_by) == ("Zoë Quist", "A. Nurse")
    assert [(one.findings.diagnosis, one.capture.shows_ear) for one in visit.ears] == [("normal", True), ("wax", True)]
    for capture in visit.captures:
        with open_media(capture.original) as recording:
            assert next(iter(recording.frames(15))).rgb().shape == ear.shape
