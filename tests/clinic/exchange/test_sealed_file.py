import gzip
import json
import os
import random
import textwrap
from base64 import b64encode
from io import BytesIO

import pyrage
import pytest
from PIL import Image
from starlette.testclient import TestClient

from tests.clinic.exchange.clinics import address, answer_case, ask, everything, file_for, take, two_ears, waiting
from tests.clinic.records.clinic import dated, enter_ear
from umbo.clinic.exchange import file
from umbo.clinic.exchange.contacts import Contacts
from umbo.clinic.exchange.file import RefusedError, seal
from umbo.clinic.exchange.keys import Address, Keys, own_keys
from umbo.clinic.exchange.receiving import receive
from umbo.clinic.records import Store
from umbo.clinic.records.backup import back_up, restore
from umbo.core.tympanometry.entry import parse_entry
from umbo.errors import UmboError
from umbo.web.app import create_app


def opened(content, store):
    return pyrage.decrypt(content, [own_keys(store).identity])


def sealed_for(plain, store):
    return pyrage.encrypt(plain, [own_keys(store).identity.to_public()])


def entries_in(content, store):
    """By the documented format, without Umbo's reader."""
    *_, packed = opened(content, store)[:-64].split(b"\n", 3)
    return [json.loads(line) for line in gzip.decompress(packed).splitlines()]


def resealed(entries, sender, to):
    return seal(b"".join(json.dumps(entry).encode() + b"\n" for entry in entries), own_keys(sender), address(to))


def test_an_address_survives_a_messenger_and_no_slip_goes_unnoticed():
    text = str(Keys().address)
    wrapped = "-\n".join(textwrap.wrap(text.upper(), 20))
    assert str(Address.parse(f" ({wrapped}).")) == text
    slips = [text[:at] + ("q" if text[at] != "q" else "p") + text[at + 1 :] for at in range(len(text))]
    for slip in [*slips, text[:-1], text + "a", ""]:
        with pytest.raises(UmboError, match="not a whole address"):
            Address.parse(slip)


def test_each_refusal_names_its_cause_and_changes_nothing(village, reviewer, stranger):
    good = ask(village, reviewer, two_ears(village))
    plain, entries = opened(good, reviewer), entries_in(good, reviewer)
    for_stranger = opened(resealed(entries, village, stranger), stranger)
    as_village = opened(resealed(entries, stranger, reviewer), reviewer)
    as_village = as_village.replace(str(address(stranger)).encode(), str(address(village)).encode())
    huge = BytesIO()
    Image.new("L", (3000, 3000)).save(huge, "JPEG")

    def with_picture(content):
        bad = entries[1] | {"attachments": [{"side": "left", "content": b64encode(content).decode()}]}
        return resealed([*entries, bad], village, reviewer)

    refused = [
        ("not a file of cases", b""),
        ("not a file of cases", sealed_for(b"a letter", reviewer)),
        ("damaged or altered", good[:-1]),
        ("damaged or altered", good + b"\n"),
        ("damaged or altered", sealed_for(as_village, reviewer)),
        ("another address", resealed(entries, village, stranger)),
        ("another address", sealed_for(for_stranger, reviewer)),  # passed on, with its true signature
        ("unknown sender", resealed(entries, stranger, reviewer)),
        ("newer Umbo", sealed_for(plain.replace(b"umbo-cases 1", b"umbo-cases 2"), reviewer)),
        ("too large", seal(b" " * 6_000_000, own_keys(village), address(reviewer))),
        ("too large", resealed([entries[1] | {"attachments": []}] * 501, village, reviewer)),
        ("reading", resealed([json.loads(json.dumps(entries[1]).replace('"diagnosis"', '"x"'))], village, reviewer)),
        ("JPEG", with_picture(b"<svg onload=alert(1)>")),
        ("JPEG", with_picture(huge.getvalue())),
    ]
    before = everything(reviewer.folder)
    for cause, content in refused:
        with pytest.raises(RefusedError, match=cause):
            take(reviewer, content)
    with pytest.raises(RefusedError, match="another sender"):
        take(reviewer, good, address(stranger))
    assert everything(reviewer.folder) == before
    Contacts(reviewer).remove(str(address(village)))
    with pytest.raises(RefusedError, match="unknown sender"):
        take(reviewer, good)


def test_a_file_past_the_limit_is_not_read(reviewer, tmp_path):
    with (tmp_path / "large").open("w+b") as large:
        large.truncate(file.MOST_BYTES + 1)
        with pytest.raises(RefusedError, match="too large"):
            receive(reviewer, large)


def test_an_installation_without_keys_refuses_and_makes_none(village, reviewer, stranger):
    before = everything(stranger.folder)
    with pytest.raises(RefusedError, match="another address"):
        take(stranger, file_for(village, reviewer), address(village))
    assert everything(stranger.folder) == before


def test_a_restored_backup_opens_replies_and_keeps_received_pictures(village, reviewer, tmp_path):
    visit = two_ears(village)
    take(reviewer, ask(village, reviewer, visit))
    for store in (village, reviewer):
        restore(back_up(store, tmp_path / f"{store.folder.name}.zip").path, tmp_path / f"new-{store.folder.name}")
    with Store(tmp_path / "new-village") as village, Store(tmp_path / "new-reviewer") as reviewer:
        (case,) = waiting(reviewer)
        assert len(case.media) == 2
        answer_case(reviewer, case.id)
        assert take(village, file_for(reviewer, village)).updated == 1
        assert village.visits.get(visit.id).confirmed_by == "Dr Example (ENT)"


def test_no_damaged_file_is_taken_in(village, reviewer):
    good, chance = ask(village, reviewer, two_ears(village)), random.Random(0)
    plain, before = opened(good, reviewer), everything(reviewer.folder)

    def damaged(content):
        at = chance.randrange(chance.choice([300, len(content)]))
        flipped = bytes([content[at] ^ 1 << chance.randrange(8)])
        return content[:at] + chance.choice([flipped + content[at + 1 :], b"", b"\0\0" + content[at:]])

    for _ in range(150):
        for content in (damaged(good), sealed_for(damaged(plain), reviewer)):
            with pytest.raises(RefusedError):
                take(reviewer, content)
    assert everything(reviewer.folder) == before


ROUNDS = int(os.environ.get("UMBO_TEST_ROUNDS", "150"))
ODD = [
    *(None, True, -1, 0, 1, 3650, 2**70, 1e308, float("nan"), [], {}, [[0, 0]], {"right": "a" * 8}),
    *(
        "",
        "_",
        "%(name)s %s",
        "<script>x</script>",
        "\0\u202e",
        "\ud800",
        "x" * 30_000,
        "/9j/AAAA",
        "same_day",
        "error",
    ),
    *("0001-01-01T00:00:00+23:00", "2200-12-31T23:59:59-23:00", "1900-01-01T00:00:00Z", "9999-12-31", "0001-01-01"),
]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_whatever_a_known_sender_signs_is_refused_or_can_be_shown(village, reviewer):
    person = dated(village, 30, left=["effusion"]).patient
    visit = two_ears(village, note="Note", symptoms=["fever"], symptom_days=2, red_flags=["vertigo"])
    village.merges.merge(person.id, into=visit.patient.id, by="Nurse")
    tests = {"tympanogram": parse_entry("C, peak -200 daPa, ECV 0.8"), "hearing": {"thresholds_db": {1000: 30}}}
    visit = enter_ear(village, village.visits.get(visit.id), "left", by="Nurse", **tests)
    take(reviewer, good := ask(village, reviewer, visit, question="Why?"))
    answer_case(reviewer, case_id := waiting(reviewer)[0].id, comment="Because")
    ways = [
        ("case", good, village, reviewer, [f"/review/cases/{case_id}", "/review?show=queue"]),
        ("reply", file_for(reviewer, village), reviewer, village, [f"/visits/{visit.id}", "/review?show=replies"]),
    ]
    chance = random.Random(1)
    for kind, content, sender, to, urls in ways:
        app, taken = create_app(to.folder), 0
        pages = TestClient(app)
        for number in range(1, ROUNDS):
            entries = entries_in(content, to)
            entries[1][kind]["revision"] += number
            within, key = chance.choice(list(places(entries)))
            within[key] = chance.choice(ODD)
            try:
                received = take(to, resealed(entries, sender, to))
            except RefusedError:
                continue
            taken += received.updated
            for url in urls:
                page = pages.get(url)
                assert page.status_code == 200
                assert "<script>x" not in page.text
        app.state.clinic.store.close()
        assert taken > 5
