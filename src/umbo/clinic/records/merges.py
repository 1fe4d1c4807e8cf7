"""Two records of one person, made one. The duplicate's row stays, out of sight, so that the merge can be undone."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from umbo.clinic.records import rows
from umbo.clinic.records.database import Database
from umbo.clinic.records.errors import ConflictError, RecordError
from umbo.clinic.records.media_files import MediaFiles
from umbo.clinic.records.patient import Patient, Person, now, signed
from umbo.clinic.records.patients import write_patient
from umbo.clinic.records.rules import replaced, settle
from umbo.clinic.records.schema import amendments, merged_visits, patients, study_cases, visits
from umbo.clinic.records.visit import Amendment, FieldChange
from umbo.clinic.records.visits import review, write
from umbo.language import format_date, gettext


@dataclass(frozen=True, slots=True)
class Merge:
    duplicate: Patient
    made_at: datetime
    by: str
    visits: int
    """Those that undoing it would give back, drafts included."""
    amendments: list[Amendment]
    """Of the duplicate, from before the merge."""


class Merges:
    """The person stays the same, so a visit keeps its confirmation, its consent and its cases in studies."""

    def __init__(self, database: Database, media: MediaFiles) -> None:
        self._database = database
        self._media = media

    def merge(self, duplicate_id: str, *, into: str, by: str) -> None:
        """All the duplicate's visits go to the other record, which keeps its details and is found by those of both."""
        merged = {"merged_into": into, "merged_at": now(), "merged_by": signed(by)}
        with self._database.writing() as connection:
            duplicate, kept = rows.load_patient(connection, duplicate_id), rows.load_patient(connection, into)
            if refusal := merge_refusal(duplicate, kept):
                raise RecordError(refusal)
            own = visits.c.patient_id == duplicate.id
            brought = select(visits.c.patient_id, visits.c.id).where(own)
            connection.execute(insert(merged_visits).from_select(["patient_id", "visit_id"], brought))
            self._file_under(connection, kept, own, by)
            connection.execute(update(patients).where(patients.c.id == duplicate.id).values(merged))
            write_patient(connection, kept)
            review(connection, self._media, kept.id)

    def undo(self, duplicate_id: str, *, into: str, by: str) -> None:
        """The visits that the duplicate brought go back, as they now stand, unless someone has moved them since."""
        by = signed(by)
        with self._database.writing() as connection:
            kept = rows.load_patient(connection, into)
            merge = next((one for one in _merges(connection, into) if one.duplicate.id == duplicate_id), None)
            if merge is None:
                raise ConflictError(gettext("These records are not merged any more. Reload the page."))
            separate = dict.fromkeys(("merged_into", "merged_at", "merged_by"))
            connection.execute(update(patients).where(patients.c.id == duplicate_id).values(separate))
            brought = merged_visits.c.patient_id == duplicate_id
            self._file_under(
                connection, merge.duplicate, visits.c.id.in_(select(merged_visits.c.visit_id).where(brought)), by
            )
            connection.execute(delete(merged_visits).where(brought))
            write_patient(connection, kept)
            for patient in (kept, merge.duplicate):
                rows.write_amendment(connection, _undone(merge, by), patient)
                review(connection, self._media, patient.id)

    def into(self, patient_id: str) -> list[Merge]:
        """Oldest first. What a duplicate had taken in itself shows again once its own merge is undone."""
        with self._database.reading() as connection:
            return _merges(connection, patient_id)

    def kept_id(self, patient_id: str) -> str | None:
        """Of the record that this one was merged into, if any."""
        with self._database.reading() as connection:
            return connection.scalar(select(patients.c.merged_into).where(patients.c.id == patient_id))

    def _file_under(self, connection: Connection, patient: Patient, which: ColumnElement[bool], by: str) -> None:
        for visit_id in connection.scalars(select(visits.c.id).where(which)).all():
            visit = rows.load_visit(connection, self._media, visit_id)
            theirs = replaced(visit, entries=visit.entries.changed(patient_id=patient.id))
            # An amendment follows only if a birth date was corrected while the records were one.
            after, reason = replaced(theirs, patient=patient, sender=None), gettext("Merge undone")
            write(connection, theirs, settle(theirs, after, by=by, reason=reason, plan=attrgetter("plan")))
            cases = update(study_cases).where(study_cases.c.capture_id.in_([one.id for one in visit.captures]))
            connection.execute(cases.values(facts=func.json_set(study_cases.c.facts, "$.patient", patient.id)))


def merge_refusal(one: Patient, other: Patient) -> str | None:
    """Ages, readings and red flags follow from the birth date, and a merge must change none of them."""
    if one.id == other.id:
        return gettext("A record cannot be merged with itself. Choose the other record.")
    if one.birth_date != other.birth_date:
        if one.birth_date and other.birth_date:
            return gettext("The birth dates differ. If this is one person, correct the wrong date first.")
        return gettext("Only one record has a birth date. If this is one person, add it to the other record first.")
    if one.sex and other.sex and one.sex != other.sex:
        return gettext("The records differ in sex. If this is one person, correct the wrong record first.")
    return None


def fuller(one: Patient, other: Patient) -> Patient:
    """The better one to keep: with a number, then with more details, then the first."""
    return max(one, other, key=lambda p: (bool(p.identifier), sum(bool(getattr(p, n)) for n in Person.model_fields)))


def _merges(connection: Connection, patient_id: str) -> list[Merge]:
    brought = select(func.count()).where(merged_visits.c.patient_id == patients.c.id).scalar_subquery()
    found = select(patients, brought.label("visits")).where(patients.c.merged_into == patient_id)
    return [
        Merge(
            duplicate=Patient.model_validate(dict(row)),
            made_at=row["merged_at"],
            by=row["merged_by"],
            visits=row["visits"],
            amendments=rows.load_amendments(connection, amendments.c.patient_id == row["id"]),
        )
        for row in connection.execute(found.order_by(patients.c.merged_at)).mappings().all()
    ]


def _undone(merge: Merge, by: str) -> Amendment:
    """It names neither patient, since they have turned out to be two people."""
    merged = gettext("merged with another on %(date)s by %(name)s", date=format_date(merge.made_at), name=merge.by)
    change = FieldChange(what=gettext("Record"), before=merged, after=gettext("separate"))
    return Amendment(made_at=now(), by=by, reason=gettext("Merge undone"), changes=(change,))
