import time

import pytest
from typer.testing import CliRunner

from tests.clinic.records.clinic import saved_visit
from tests.web.serving.small_app import client
from tests.web.team import PASSWORD, become, try_password
from umbo.cli.app import app as command
from umbo.clinic.people import Account, Role
from umbo.clinic.records.backup import back_up, restore
from umbo.web.app import create_app
from umbo.web.serving import serving

PAGE = {"Accept": "text/html"}
FIRST_TWO = {"own_name": "Olga", "own_password": PASSWORD, "again": PASSWORD}
FIRST_TWO |= {"name": "Esi", "role": "examiner", "password": PASSWORD}


@pytest.fixture
def wait(clinic):
    passed = []
    clinic.sign_ins.clock = lambda: time.time() + sum(passed)
    return passed.append


def test_a_second_person_switches_accounts_on_and_links_no_longer_suffice(device, clinic, records):
    visit = saved_visit(records)
    laptop, phone = device(), device(phone=True)
    assert visit.patient.name in phone.get("/patients").text
    assert phone.post("/people/switch-on", json=FIRST_TWO).status_code == 403
    for slip in ({"again": "another one"}, {"name": " OLGA"}, {"password": "short"}, {"own_name": " "}):
        assert laptop.post("/people/switch-on", json=FIRST_TWO | slip).status_code == 422
    assert clinic.accounts.team().accounts == ()

    laptop.post("/people/switch-on", json=FIRST_TWO).raise_for_status()
    assert laptop.post("/people/switch-on", json=FIRST_TWO).status_code == 409
    assert "Esi" in laptop.get("/people").text
    for other in (phone, device()):
        locked = other.get(f"/visits/{visit.id}", headers=PAGE)
        assert (locked.status_code, visit.patient.name in locked.text, "Esi" in locked.text) == (401, False, True)
    assert become(phone, clinic.accounts.team().named("Esi")).get("/patients").status_code == 200


def test_passwords_are_argon2_and_forgive_another_keyboard():
    account = Account.new("Olga", Role.OWNER, "caf\u00e9 au lait")
    assert account.password_hash.startswith("$argon2id$v=19$m=65536,t=3,")
    assert account.has_password("cafe\u0301 au lait")


def test_the_last_owner_stays_and_other_changes_hold_at_once(device, team):
    laptop, phone = become(device(), team["owner"]), become(device(phone=True), team["clinician"])

    def change(role, to, **said):
        return laptop.post(f"/people/accounts/{team[role].id}", json={"role": to, **said}).status_code

    assert [change("owner", to=role) for role in (None, "clinician")] == [422, 422]
    assert (change("clinician", to="owner"), phone.get("/people").status_code) == (200, 200)
    assert (change("clinician", to=None), phone.get("/patients").status_code) == (200, 401)
    assert try_password(phone, team["clinician"]).status_code == 403
    assert change("clinician", to="owner", password="a new password") == 200
    assert try_password(phone, team["clinician"], "a new password").status_code == 200
    assert (change("owner", to="examiner"), laptop.get("/people").status_code) == (200, 403)


def test_ones_own_password_needs_the_old_one_and_locks_other_devices(device, team):
    laptop, phone = (become(device(phone), team["examiner"]) for phone in (False, True))
    new = {"new": "a new password", "again": "a new password"}
    assert laptop.post("/me/password", json=new | {"password": "a guess"}).status_code == 403
    assert laptop.post("/me/password", json=new | {"password": PASSWORD}).status_code == 200
    assert [each.get("/me").status_code for each in (laptop, phone)] == [200, 401]


def test_only_activity_keeps_a_screen_unlocked(room, team, wait):
    become(room, team["examiner"])
    for act in (lambda: room.get("/due", headers=PAGE), lambda: room.post("/me/activity"), lambda: room.get("/due")):
        wait(590)
        assert act().status_code == 200
    wait(20)
    assert room.get("/me/state").json() == {"person": "", "left_s": 0}
    assert [room.post("/me/activity").status_code, room.get("/due", headers=PAGE).status_code] == [401, 401]


def test_the_last_persons_cookie_and_page_do_not_act_as_the_next(room, team):
    earlier = dict(become(room, team["examiner"]).cookies)
    become(room, team["clinician"])
    assert [room.get("/due", headers={"Umbo-Person": name}).status_code for name in ("Esi", "", "Cl%C3%A9ment")] == [
        *(401, 401, 200)
    ]
    room.cookies = earlier
    assert room.get("/due").status_code == 401


def test_guessing_is_slowed_without_shutting_the_owner_out(device, team, wait):
    laptop, phone, owner = device(), device(phone=True), team["owner"]
    waits = []
    for _ in range(13):
        while "Too many" in (problem := try_password(phone, owner, "a guess").json()["problem"]):
            waits.append(int(problem.split()[-2]))
            wait(waits[-1])
    assert [*waits[:2], *waits[-2:]] == pytest.approx([2, 4, 300, 300], abs=1)
    assert try_password(phone, owner).status_code == 403
    assert [try_password(*pair).status_code for pair in ((laptop, owner), (phone, team["examiner"]))] == [200, 200]
    wait(300)
    assert try_password(phone, owner).status_code == 200


def test_the_terminal_recovers_a_password_while_the_server_runs(room, team, records):
    become(room, team["owner"])
    for _ in range(9):
        try_password(room, team["owner"], "a guess")
    done = CliRunner().invoke(command, ["password", "--data", str(records.folder)], input="a new password\n" * 2)
    assert (done.exit_code, room.get("/people").status_code) == (0, 401)
    assert try_password(room, team["owner"], "a new password").status_code == 200
    unknown = CliRunner().invoke(command, ["password", "Nobody", "--data", str(records.folder)])
    assert '"Esi"' in str(unknown.exception)


def test_an_ended_device_needs_a_new_link(device, clinic, team):
    laptop, phone = become(device(), team["owner"]), become(device(phone=True), team["examiner"])
    (paired,) = (each for each in clinic.devices.all() if each.address)
    assert paired.address in laptop.get("/people").text
    laptop.post(f"/people/devices/{paired.id}/end").raise_for_status()
    assert [phone.get("/due").status_code, try_password(phone, team["examiner"]).status_code] == [401, 401]
    assert type(clinic.devices)(clinic.store.folder).get(paired.id) is None


def test_a_restart_locks_every_screen_and_a_restore_forgets_every_device(tmp_path, clinic, monkeypatch):
    monkeypatch.setattr(type(clinic), "warm_up", lambda _: None)
    folder, alone = clinic.store.folder, back_up(clinic.store, tmp_path / "alone.zip").path
    clinic.store.close()
    with client() as laptop:
        with serving(create_app(folder), folder) as server:
            laptop.get(server.link)
            laptop.post(f"{server.url}/people/switch-on", json=FIRST_TWO).raise_for_status()
        with serving(create_app(folder), folder) as server:
            assert laptop.get(f"{server.url}/due").json()["is_locked"]
        restore(alone, folder, replace=True)
        with serving(create_app(folder), folder) as server:
            assert [laptop.get(url).status_code for url in (server.url, server.link)] == [401, 200]
