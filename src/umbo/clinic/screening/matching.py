"""Which children of a list are patients already. A name alone never decides that: a person does."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, select

from umbo.clinic.records import Patient, Person, rows
from umbo.clinic.records.patient import months_between
from umbo.clinic.records.schema import listed_children, patients, screening_days
from umbo.clinic.records.search import fold
from umbo.clinic.screening.class_list import Child
from umbo.language.typed import spelling_key
from umbo.vocabulary import identifier_key

_SHORTEST_LASTING_NUMBER = 4  # a shorter one is a place in the class, which changes
_AGE_SLACK_MONTHS = 24
_BETWEEN_NAMES = re.compile(r"[\s,.-]+")
_DAYS_A_MONTH = 365.25 / 12

_fold = lru_cache(maxsize=65_536)(fold)


class Listing(NamedTuple):
    """Where a patient has been listed."""

    day_id: str
    day_name: str
    held_on: date
    group: str
    number: str
    age_months: float | None


@dataclass(frozen=True, slots=True)
class Candidate:
    patient: Patient
    listing: Listing | None
    """The latest."""


@dataclass(frozen=True, slots=True)
class Match:
    known: Patient | None = None
    candidates: tuple[Candidate, ...] = ()
    """Without a known patient, those who may be this child."""


@dataclass(slots=True)
class _Record:
    """A patient's details, or those of a duplicate that was merged into theirs."""

    patient_id: str
    name: str
    identifier: str
    birth_date: date | None
    sex: str | None
    listings: list[Listing] = field(default_factory=list)


def matches(connection: Connection, children: Sequence[Child], day_id: str, held_on: date) -> list[Match]:
    """One for each child. No patient is known for two of them."""
    index = defaultdict[Hashable, list[_Record]](list)
    for record in _records(connection):
        for key in _keys(record.name, record.identifier, record.birth_date, [one.number for one in record.listings]):
            index[key].append(record)
    alike = [_alike(child, index) for child in children]
    known = _listed_alike(children, alike, day_id)
    taken = set(known.values())
    alike = [[record for record in records if record.patient_id not in taken] for records in alike]
    sure = {
        at: {record.patient_id for record in alike[at] if _is_same(child, record)}
        for at, child in enumerate(children)
        if at not in known
    }
    claims = Counter(patient_id for ids in sure.values() for patient_id in ids)
    known |= {at: min(ids) for at, ids in sure.items() if len(ids) == 1 and claims[min(ids)] == 1}
    taken = set(known.values())

    def candidates(child: Child, records: list[_Record]) -> tuple[Candidate, ...]:
        possible = {r.patient_id: r for r in records if r.patient_id not in taken and _may_be(child, r, held_on)}
        return tuple(
            Candidate(rows.load_patient(connection, patient_id), record.listings[-1] if record.listings else None)
            for patient_id, record in possible.items()
        )

    return [
        Match(rows.load_patient(connection, known[at])) if at in known else Match(None, candidates(child, alike[at]))
        for at, child in enumerate(children)
    ]


def kept_ids(connection: Connection) -> dict[str, str]:
    """For each merged record, the one that stands for it now."""
    merged = select(patients.c.id, patients.c.merged_into).where(patients.c.merged_into > "")
    into = {row.id: row.merged_into for row in connection.execute(merged)}
    for duplicate in into:
        passed = {duplicate}  # a damaged database must not make this endless
        while (kept := into[duplicate]) in into and kept not in passed:
            passed.add(kept)
            into[duplicate] = into[kept]
    return into


def _records(connection: Connection) -> list[_Record]:
    kept, details = kept_ids(connection), patients.c["id", "name", "identifier", "birth_date", "sex"]
    records = {row.id: _Record(kept.get(row.id, row.id), *row[1:]) for row in connection.execute(select(*details))}
    listed = select(
        listed_children.c.patient_id,
        *screening_days.c["id", "name", "held_on"],
        *listed_children.c["group", "number", "age_months"],
    )
    for row in connection.execute(listed.join(screening_days).order_by(screening_days.c.held_on, listed_children.c.id)):
        records[row.patient_id].listings.append(Listing(*row[1:]))
    return list(records.values())


def _keys(name: str, identifier: str, birth_date: date | None, numbers: list[str]) -> Iterator[Hashable]:
    """Two records of one child share at least one of these."""
    yield _rough_name(name)
    if birth_date:
        yield birth_date
    if identifier:
        yield identifier_key(identifier)
    yield from map(identifier_key, filter(_lasts, numbers))


def _alike(child: Child, index: dict[Hashable, list[_Record]]) -> list[_Record]:
    keys = _keys(child.person.name, child.person.identifier, child.person.birth_date, [child.number])
    return list({id(record): record for key in keys for record in index.get(key, ())}.values())


def _listed_alike(children: Sequence[Child], alike: list[list[_Record]], day_id: str) -> dict[int, str]:
    """A list that comes again: this day's has most of its children just so, or another day's has them all."""
    by_day = defaultdict[str, dict[str, int]](dict)
    for at, child in enumerate(children):
        found = {
            listing.day_id: record.patient_id
            for record in reversed(alike[at])
            for listing in record.listings
            if _is_line_of(child, record, listing) and record.patient_id not in by_day[listing.day_id]
        }
        for day, patient_id in found.items():
            by_day[day][patient_id] = at
    again = [by_day[day_id]] if len(by_day[day_id]) > max(1, len(children) / 2) else []
    again += [listed for listed in by_day.values() if len(listed) == len(children) > 1]
    return {at: patient_id for listed in again[:1] for patient_id, at in listed.items()}


def _is_line_of(child: Child, record: _Record, listing: Listing) -> bool:
    line = _exact_name(record.name), listing.group, identifier_key(listing.number), listing.age_months
    own = _exact_name(child.person.name), child.group, identifier_key(child.number), child.age_months
    return line == own and not _contradicts(child.person, record)


def _is_same(child: Child, record: _Record) -> bool:
    person = child.person
    if _contradicts(person, record):
        return False
    same_birth = person.birth_date is not None and person.birth_date == record.birth_date
    if _shares_number(child, record):
        return _exact_name(person.name) == _exact_name(record.name) or (same_birth and _names_overlap(person, record))
    has_other_number = _lasts(child.number) and any(_lasts(listing.number) for listing in record.listings)
    return same_birth and _exact_name(person.name) == _exact_name(record.name) and not has_other_number


def _may_be(child: Child, record: _Record, held_on: date) -> bool:
    person, born = child.person, child.person.birth_date
    if person.identifier and record.identifier:
        return _shares_identifier(person, record)
    if not _names_overlap(person, record):
        return False
    if _shares_number(child, record):
        return True
    if born and record.birth_date:  # a list may have had its days and months the wrong way round
        return (born.year, {born.month, born.day}) == (
            record.birth_date.year,
            {record.birth_date.month, record.birth_date.day},
        )
    ages = [months_between(record.birth_date, held_on), *(_aged(listing, held_on) for listing in record.listings)]
    own, theirs = months_between(born, held_on) or child.age_months, next(filter(None, ages), None)
    is_other_age = own is not None and theirs is not None and abs(own - theirs) > _AGE_SLACK_MONTHS
    return not (is_other_age or _contradicts(person, record))


def _contradicts(person: Person, record: _Record) -> bool:
    pairs = (person.birth_date, record.birth_date), (person.sex, record.sex)
    is_other_number = person.identifier and record.identifier and not _shares_identifier(person, record)
    return bool(is_other_number) or any(own and theirs and own != theirs for own, theirs in pairs)


def _shares_identifier(person: Person, record: _Record) -> bool:
    return bool(person.identifier) and identifier_key(person.identifier) == identifier_key(record.identifier)


def _shares_number(child: Child, record: _Record) -> bool:
    numbers = map(identifier_key, (record.identifier, *(listing.number for listing in record.listings)))
    return _shares_identifier(child.person, record) or (
        _lasts(child.number) and identifier_key(child.number) in numbers
    )


def _lasts(number: str) -> bool:
    return len(identifier_key(number)) >= _SHORTEST_LASTING_NUMBER and any(map(str.isdigit, number))


def _names_overlap(person: Person, record: _Record) -> bool:
    """One of them may lack a middle name, or the accents."""
    own, theirs = _rough_name(person.name), _rough_name(record.name)
    return own <= theirs or theirs <= own


def _exact_name(name: str) -> list[str]:
    """In any order. Marks count: without its vowels, Rina in Hindi is her twin Rani."""
    return sorted(filter(None, map(spelling_key, _BETWEEN_NAMES.split(name))))


def _rough_name(name: str) -> frozenset[str]:
    return frozenset(filter(None, map(_fold, _BETWEEN_NAMES.split(name))))


def _aged(listing: Listing, day: date) -> float | None:
    return None if listing.age_months is None else listing.age_months + (day - listing.held_on).days / _DAYS_A_MONTH
