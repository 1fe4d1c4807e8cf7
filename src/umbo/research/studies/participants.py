"""Labellers, readers and trainees, each with a private link that lasts until it is revoked."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from umbo.clinic.records import NotFoundError
from umbo.clinic.records.patient import as_line, new_id
from umbo.clinic.records.schema import participants
from umbo.errors import UmboError
from umbo.vocabulary import identifier_key, spelling_key

MOST_PARTICIPANTS = 500
_NO_NAME = frozenset({"", "-", "?", "n/a", "#n/a", "null"})  # not "NA" or "Nan", which may be a reader

_EVERYONE = select(
    *participants.c["id", "project_id", "number", "name", "group", "key"], participants.c.door.label("page_id")
).order_by(participants.c.number)
_BY_PAGE = _EVERYONE.where(participants.c.door == bindparam("page_id"))


@dataclass(frozen=True, slots=True)
class Participant:
    id: str
    project_id: str
    number: int
    """From 1, in the order in which they were added."""
    name: str
    group: str
    key: str | None
    """The secret in their link. None once that is revoked."""
    page_id: str | None
    """In the address of their page; stored as `door`. It changes with the key, to shut out the earlier link."""


def add_participants(
    connection: Connection, project_id: str, names: Iterable[str], group: str = ""
) -> list[Participant]:
    """Blank names are skipped. A group keeps the spelling that it first had."""
    known = participants_of(connection, project_id)
    wanted = list(filter(None, map(as_line, names)))
    if not wanted:
        raise UmboError("Type at least one name.")
    if len(known) + len(wanted) > MOST_PARTICIPANTS:
        raise UmboError(f"A project can have at most {MOST_PARTICIPANTS} participants.")
    _refuse_duplicates([one.name for one in known], wanted)
    group = as_line(group)
    group = next((one.group for one in known if category_key(one.group) == category_key(group)), group)
    first = max((one.number for one in known), default=0) + 1
    added = [
        Participant(new_id(), project_id, number, name, group, _new_key(), new_id())
        for number, name in enumerate(wanted, first)
    ]
    rows = [asdict(one) | {"door": one.page_id, "key_digest": _digest(one.key)} for one in added]
    connection.execute(insert(participants), rows)
    return added


def participants_of(connection: Connection, project_id: str) -> list[Participant]:
    return _participants(connection, participants.c.project_id == project_id)


def load_participant(connection: Connection, participant_id: str) -> Participant:
    if found := participant_id.isascii() and _participants(connection, participants.c.id == participant_id):
        return found[0]
    raise NotFoundError("There is no such participant. They may have been removed.")


def participant_by_key(connection: Connection, key: str) -> Participant | None:
    """Keys are looked up by hash, so the time that a wrong one takes tells nothing."""
    found = key.isascii() and key and _participants(connection, participants.c.key_digest == _digest(key.lower()))
    return found[0] if found else None


def participant_by_page(connection: Connection, page_id: str) -> Participant:
    if row := page_id.isascii() and connection.execute(_BY_PAGE, {"page_id": page_id}).mappings().first():
        return Participant(**row)
    raise NotFoundError("This link no longer works. Ask the person who sent it for a new one.")


def change_link(connection: Connection, participant_id: str, *, works: bool) -> None:
    """End the present link, and make a new one if it `works`. The answers stay."""
    key, page_id = (_new_key(), new_id()) if works else (None, None)
    changed = update(participants).values(key=key, key_digest=_digest(key), door=page_id)
    connection.execute(changed.where(participants.c.id == participant_id))


def remove_participant(connection: Connection, participant_id: str) -> None:
    """With their answers."""
    connection.execute(delete(participants).where(participants.c.id == participant_id))


def is_no_name(text: str) -> bool:
    return text.casefold() in _NO_NAME


def category_key(text: str) -> str:
    """Of a group or a class. Keeps signs, since "<5 years" and ">5 years" are two."""
    return re.sub(r"[\s_-]+", "", identifier_key(text)).rstrip(".")


def _participants(connection: Connection, which: ColumnElement[bool]) -> list[Participant]:
    return [Participant(**row) for row in connection.execute(_EVERYONE.where(which)).mappings()]


def _new_key() -> str:
    return secrets.token_hex(16)


def _digest(key: str | None) -> str | None:
    return key and hashlib.sha256(key.encode()).hexdigest()


def _refuse_duplicates(known: list[str], wanted: list[str]) -> None:
    """Names must differ to the eye, and in a table of answers, where 007 is 7."""
    taken = {key for name in known for key in _keys_of(name)}
    for name in wanted:
        if is_no_name(name):
            raise UmboError(f'A table reads "{name}" as an empty cell. Give that person another name.')
        if taken & _keys_of(name):
            raise UmboError(f'"{name}" is here twice. Give each person a name of their own.')
        taken |= _keys_of(name)


def _keys_of(name: str) -> set[str]:
    return {spelling_key(name) or name, identifier_key(name)}
