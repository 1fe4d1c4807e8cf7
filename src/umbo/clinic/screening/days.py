"""Screening days, and the way down a day's list. Each method can be repeated, by one phone or by two."""

from datetime import date

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from umbo.clinic.records import Entries, NotFoundError, RecordError, Stage, Store, Visit, rows
from umbo.clinic.records.patient import Id, Line, new_id
from umbo.clinic.records.patients import NEEDS_SCRUB
from umbo.clinic.records.schema import listed_children, patients, screening_days, screening_visits, visits
from umbo.clinic.records.visits import blank_visit, commit, delete_visit, entered
from umbo.clinic.screening.matching import kept_ids
from umbo.language import gettext
from umbo.values import Value


class Day(Value, defer_build=False):  # FastAPI cannot wait for a body's schema
    id: Id
    name: Line
    """Such as the school's."""
    held_on: date


class Days:
    def __init__(self, store: Store) -> None:
        self._store, self._database = store, store.database

    def all(self) -> list[tuple[Day, int]]:
        """Latest first, each with the number of children who were examined."""
        seen = select(func.count(visits.c.patient_id.distinct())).join_from(visits, screening_visits)
        seen = seen.where(screening_visits.c.day_id == screening_days.c.id, visits.c.saved_at.is_not(None))
        found = select(screening_days, seen.scalar_subquery().label("seen"))
        with self._database.reading() as connection:
            days = connection.execute(found.order_by(screening_days.c.held_on.desc(), "name")).mappings()
            return [(Day.model_validate(dict(row)), row["seen"]) for row in days]

    def get(self, day_id: str) -> Day:
        with self._database.reading() as connection:
            return load_day(connection, day_id)

    def of_visit(self, visit_id: str) -> Day | None:
        found = select(screening_days).join(screening_visits).where(screening_visits.c.visit_id == visit_id)
        with self._database.reading() as connection:
            row = connection.execute(found).mappings().first()
        return Day.model_validate(dict(row)) if row else None

    def put(self, day: Day) -> None:
        """A new day, or a correction."""
        if not day.name:
            raise RecordError(gettext("Name the school or place."))
        with self._database.writing() as connection:
            rows.put(connection, screening_days, day.model_dump())

    def start(self, day_id: str, patient_id: str) -> Visit:
        """The child's visit of this day, begun now if there is none."""
        with self._database.writing() as connection:
            lines = _lines_of(connection, day_id, patient_id)
            connection.execute(update(listed_children).where(lines).values(is_absent=False))
            if found := self._visits(connection, day_id, patient_id):
                return found[0]
            listed = connection.execute(select(listed_children).where(lines).order_by("id")).first()
            if listed is None:
                raise NotFoundError(gettext("This child is not on the list any more."))
            blank = blank_visit(connection, new_id())
            entries = Entries(patient_id=patient_id, age_months=listed.age_months)
            visit = commit(connection, self._store.media, blank, entered(connection, blank, entries))
            connection.execute(insert(screening_visits).values(visit_id=visit.id, day_id=day_id))
            return visit

    def mark_absent(self, day_id: str, patient_id: str, is_absent: bool = True) -> None:
        """A visit that was opened by a slip of the finger, and is still empty, is deleted."""
        with self._database.writing() as connection:
            for visit in self._visits(connection, day_id, patient_id) if is_absent else ():
                unentered = Entries(patient_id=patient_id, age_months=visit.entries.age_months)
                if visit.saved_at or visit.captures or visit.entries.changed(examiner="") != unentered:
                    raise RecordError(gettext("This child has a visit of this day, so cannot be marked absent."))
                delete_visit(connection, visit)
            lines = _lines_of(connection, day_id, patient_id)
            connection.execute(update(listed_children).where(lines).values(is_absent=is_absent))

    def delete(self, day_id: str) -> None:
        """Its visits stay. The patients whom its list made go with it, unless anything else is known of them."""
        elsewhere, merged = listed_children.alias(), patients.alias()
        unused = delete(patients).where(
            patients.c.id.in_(select(listed_children.c.patient_id).filter_by(day_id=day_id, is_new=True)),
            patients.c.merged_into.is_(None),
            ~exists().where(merged.c.merged_into == patients.c.id),
            ~exists().where(visits.c.patient_id == patients.c.id),
            ~exists().where(elsewhere.c.patient_id == patients.c.id, elsewhere.c.day_id != day_id),
        )
        with self._database.writing() as connection:
            connection.execute(unused)
            connection.execute(delete(screening_days).filter_by(id=day_id))
            rows.write_setting(connection, NEEDS_SCRUB, new_id())
        self._store.clean_up()

    def _visits(self, connection: Connection, day_id: str, patient_id: str) -> list[Visit]:
        """Saved ones first."""
        theirs = select(visits.c.id).join(screening_visits).filter_by(day_id=day_id)
        theirs = theirs.where(visits.c.patient_id == patient_id).order_by(visits.c.stage == Stage.DRAFT)
        return [rows.load_visit(connection, self._store.media, one) for one in connection.scalars(theirs).all()]


def load_day(connection: Connection, day_id: str) -> Day:
    if (row := connection.execute(select(screening_days).filter_by(id=day_id)).mappings().first()) is None:
        raise NotFoundError(gettext("There is no such screening day. It may have been deleted."))
    return Day.model_validate(dict(row))


def _lines_of(connection: Connection, day_id: str, patient_id: str) -> ColumnElement[bool]:
    merged = [duplicate for duplicate, kept in kept_ids(connection).items() if kept == patient_id]
    return (listed_children.c.day_id == day_id) & listed_children.c.patient_id.in_([patient_id, *merged])
