import re

from tests.clinic.records.keys import key_in_force
from tests.web.pseudo import PSEUDO
from tests.web.test_language import untranslated
from umbo.language import translated_by


def test_every_step_of_the_key_is_translated_and_the_key_is_shown_once(room, records):
    with translated_by(PSEUDO):
        before, shown, waiting = (
            answer.json()["html"] for answer in (room.get("/backups"), room.post("/backups/key"), room.get("/backups"))
        )
        key_in_force(records)
        in_force = room.get("/backups").json()["html"]
    assert not any(untranslated(html) for html in (before, shown, waiting, in_force))
    assert len("".join(re.findall(r"<span>(\w{3,5})</span>", shown))) == 58
    assert "AGE-SECRET" not in waiting + in_force


def test_damaged_settings_are_told_and_close_no_page(room, records):
    key_in_force(records)
    (records.folder / "keys" / "backups.json").write_text("{")
    assert "needs attention" in room.get("/").text
    assert "is damaged" in room.get("/settings").text
