import time
from datetime import timedelta

from tests.clinic.records.clinic import saved_visit
from tests.clinic.records.keys import pretend_a_drive
from tests.web.chromium import button
from umbo.clinic.records.backup import restore
from umbo.clinic.records.backup_settings import backup_settings
from umbo.clinic.records.patient import now
from umbo.clinic.records.recovery_key import read_key


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_owner_makes_a_key_and_a_drive_gets_sealed_backups(request, records, expect, tmp_path, monkeypatch):
    monkeypatch.setattr("umbo.web.routes.backups._LOOK_EVERY_S", 0.1)
    page, drive = request.getfixturevalue("page"), pretend_a_drive(tmp_path, monkeypatch)
    front, progress = page.url, page.locator("#backup-progress")
    saved_visit(records)
    page.get_by_role("link", name="Settings").click()
    button(page, "Make a recovery key").click()
    paper = page.locator(".key").inner_text()
    page.emulate_media(media="print")
    assert page.inner_text("body").strip() == page.inner_text(".key-sheet").strip()
    page.emulate_media(media="screen")
    button(page, "I have it on paper").click()
    expect(page.locator(".key")).to_have_count(0)
    page.reload()
    page.get_by_label("Type the key").fill(paper.lower())
    button(page, "Check and use the key").click()
    page.get_by_label("Drive or folder").fill(str(drive))
    page.get_by_label("Drive or folder").press("Enter")
    expect(progress).to_contain_text("The last checked backup is from")
    expect(progress.locator("progress")).to_have_count(0)
    (archive,) = drive.glob("*/*")
    assert restore(archive, tmp_path / "new", ask_for_key=lambda: read_key(paper))[0].visits == 1
    page.goto(front)
    expect(page.locator("#backup-notice")).to_have_count(0)

    away = drive.rename(tmp_path / "away")
    for module in ("backup", "daily_backup"):
        monkeypatch.setattr(f"umbo.clinic.records.{module}.now", lambda: now() + timedelta(days=8))
    wait_until(lambda: backup_settings(records.folder).daily.problem)
    page.reload()
    expect(page.locator("#backup-notice")).to_contain_text("The last checked backup is from")
    page.get_by_role("link", name="Settings").click()
    expect(progress).to_contain_text("Check that its drive is plugged in")
    away.rename(drive)
    wait_until(lambda: not backup_settings(records.folder).daily.problem)
    page.goto(front)
    expect(page.locator("#backup-notice")).to_have_count(0)
    assert len(list(drive.glob("*/*.age"))) == 2
