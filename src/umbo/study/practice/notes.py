"""The teaching note of each case in a deck."""

from collections.abc import Collection

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, select, update

from umbo.errors import UmboError
from umbo.records import NotFoundError
from umbo.records.fields import Prose
from umbo.records.study_tables.practice import deck_cases
from umbo.study.cases import StudyCase
from umbo.tables.blanks import unless_blank
from umbo.vocabulary import spelling_key

_PROSE = TypeAdapter(Prose)
_FOR_TEACHING = ("teachingnote", "teachingnotes")
_ANY = (*_FOR_TEACHING, "note", "notes")


def note_in_table(case: StudyCase, *, any_note: bool) -> str:
    """A column named only "note" may be a clinical one, so it reaches trainees on request alone."""
    cells = {spelling_key(column): text for column, text in case.cells.items() if unless_blank(text)}
    note = next((cells[column] for column in (_ANY if any_note else _FOR_TEACHING) if column in cells), "")
    try:
        return _PROSE.validate_python(note)
    except ValidationError:
        raise UmboError(f'The note for "{case.name}" is too long. Shorten it, and import the table again.') from None


def notes_of(connection: Connection, project_id: str, case_ids: Collection[str] | None = None) -> dict[str, str]:
    """By case, without the empty ones."""
    card = deck_cases.c
    query = select(card.case_id, card.note).where(card.project_id == project_id, card.note != "")
    rows = connection.execute(query if case_ids is None else query.where(card.case_id.in_(case_ids)))
    return {row.case_id: row.note for row in rows}


def write_note(connection: Connection, project_id: str, case_id: str, note: Prose) -> None:
    changed = update(deck_cases).filter_by(project_id=project_id, case_id=case_id).values(note=note)
    if not connection.execute(changed).rowcount:
        raise NotFoundError("This case is no longer in the deck.")
