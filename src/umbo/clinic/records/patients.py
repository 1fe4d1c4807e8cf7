"""The clinic's patients."""

from collections.abc import Callable

from sqlalchemy import Connection, delete, select

from umbo.clinic.records import rows, schema
from umbo.clinic.records.database import Database
from umbo.clinic.records.errors import ConflictError, RecordError, StorageError
from umbo.clinic.records.media_files import MediaFiles
from umbo.clinic.records.patient import Patient, Person, as_line, new_id, now
from umbo.clinic.records.rules import person_changes, replaced
from umbo.clinic.records.search import fold, keys_of, matching
from umbo.clinic.records.visit import Amendment, Visit
from umbo.clinic.records.visits import commit
from umbo.language import gettext, languages

NEEDS_SCRUB = "needs_scrub"
_OLDEST_YEARS = 125


class Patients:
    def __init__(self, database: Database, media: MediaFiles, clean_up: Callable[[], None]) -> None:
        self._database = database
        self._media = media
        self._clean_up = clean_up

    def add(self, person: Person) -> Patient:
        with self._database.writing() as connection:
            return add_patient(connection, person)

    def get(self, patient_id: str) -> Patient:
        with self._database.reading() as connection:
            return rows.load_patient(connection, patient_id)

    def search(self, query: str, *, limit: int = 20, offset: int = 0, other_than: str = "") -> list[Patient]:
        """By parts of the name or identifier, or by the date, month or year of birth, in any order.

        Case and accents are ignored. An empty query gives the patients added last.
        """
        wanted = matching(query).where(schema.patients.c.id != other_than) if other_than else matching(query)
        with self._database.reading() as connection:
            found = connection.execute(wanted.limit(limit).offset(offset)).mappings()
            return [Patient.model_validate(dict(row)) for row in found]

    def update(self, patient_id: str, person: Person, *, version: int, by: str = "", reason: str = "") -> Patient:
        """Correct the details and keep the earlier ones. A new birth date amends the visits' ages and readings."""
        with self._database.writing() as connection:
            before = rows.load_patient(connection, patient_id)
            if before.version != version:
                raise ConflictError(
                    gettext("This patient was changed in another window. Reload and make the change again.")
                )
            return correct_patient(connection, self._media, before, person, by=by, reason=reason)

    def amendments(self, patient_id: str) -> list[Amendment]:
        """Of the patient's details, of visits moved away and of merges undone, oldest first."""
        with self._database.reading() as connection:
            return rows.load_amendments(connection, schema.amendments.c.patient_id == patient_id)

    def delete(self, patient_id: str, *, visits: int | None = None) -> None:
        """For good, with all visits, drafts, media and merged records. The database is rewritten, so no trace stays.

        `visits` is how many the user agreed to delete, drafts included. With any other number, nothing is deleted.
        """
        with self._database.writing() as connection:
            rows.load_patient(connection, patient_id)
            theirs = _visits(connection, self._media, patient_id)
            if visits not in (None, len(theirs)):
                raise ConflictError(gettext("This patient's visits have changed. Reload and check them first."))
            for visit in theirs:
                rows.delete_captures(connection, visit.captures)
            connection.execute(delete(schema.patients).where(schema.patients.c.id == patient_id))
            rows.write_setting(connection, NEEDS_SCRUB, new_id())
        try:
            self._clean_up()
        except StorageError as error:
            raise StorageError(
                gettext(
                    "The patient is deleted, but traces stay on the disk, which may be full or busy. "
                    "They are removed when Umbo next starts."
                )
            ) from error


def correct_patient(
    connection: Connection, media: MediaFiles, before: Patient, person: Person, *, by: str, reason: str
) -> Patient:
    if not (changes := person_changes(before, person)):
        return before
    visits = _visits(connection, media, before.id) if person.birth_date != before.birth_date else []
    after, by = replaced(before, **_details(person), version=before.version + 1), as_line(by)
    write_patient(connection, after)
    rows.write_amendment(connection, Amendment(made_at=now(), by=by, reason=as_line(reason), changes=changes), before)
    for visit in visits:
        corrected = replaced(visit, patient=after)
        commit(connection, media, visit, corrected, by=by or "Umbo", reason=gettext("Birth date corrected"))
    return after


def _visits(connection: Connection, media: MediaFiles, patient_id: str) -> list[Visit]:
    """Newest first, since a change to one can rewrite those after it."""
    theirs = select(schema.visits.c.id).filter_by(patient_id=patient_id).order_by(schema.visits.c.started_s.desc())
    ids = connection.scalars(theirs).all()
    return [rows.load_visit(connection, media, visit_id) for visit_id in ids]


def add_unless_known(connection: Connection, person: Person) -> Patient:
    """A second record of one person would split their history. A birth date or a number tells namesakes apart."""
    if not person.identifier:
        alike = connection.execute(matching(f"{person.birth_date or ''} {person.name}")).mappings().all()
        for known in (Patient.model_validate(dict(row)) for row in alike):
            if _name_key(known) == _name_key(person) and person.birth_date in (None, known.birth_date):
                raise RecordError(
                    gettext(
                        "A patient with this name exists. "
                        "Choose them under the name, or give this one another birth date or a patient number."
                    )
                )
    return add_patient(connection, person)


def add_patient(connection: Connection, person: Person) -> Patient:
    patient = Patient(**_details(person), id=new_id(), version=1, created_at=now())
    write_patient(connection, patient)
    return patient


def _name_key(person: Person) -> list[str]:
    return sorted(map(fold, person.name.split()))


def _details(person: Person) -> dict[str, object]:
    today = now().date()
    if (born := person.birth_date) and not (today.year - _OLDEST_YEARS <= born.year and born <= today):
        raise RecordError(
            gettext(
                "The birth date is in the future, or over %(years)s years ago. Check the year.", years=_OLDEST_YEARS
            )
        )
    if person.language not in (None, *languages()):
        raise RecordError(gettext("Choose a language from the list."))
    return person.model_dump(include=set(Person.model_fields))


def write_patient(connection: Connection, patient: Patient) -> None:
    """A search for a record that was merged into this one finds this one."""
    row, table = patient.model_dump() | keys_of(patient), schema.patients
    merged = connection.scalars(select(table.c.search_key).filter_by(merged_into=patient.id))
    row["search_key"] = "".join([str(row["search_key"]), *merged])
    namesake = select(table.c.id).where(table.c.identifier_key == row["identifier_key"], table.c.id != patient.id)
    if patient.identifier and connection.scalar(namesake):
        raise RecordError(gettext("Another patient has this identifier. Search for it and choose that patient."))
    rows.put(connection, table, row)
