"""A teacher's pages: make a deck, write its notes, and follow the class."""

from collections import Counter
from functools import partial

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from umbo.clinic.records import NotFoundError
from umbo.clinic.records.patient import Line, Prose
from umbo.research.studies.participants import load_participant
from umbo.research.studies.practice.decks import (
    DeckPlan,
    Pace,
    Role,
    load_deck,
    make_deck,
    mark,
    notes_of,
    remove_card,
    write_note,
)
from umbo.research.studies.practice.progress import (
    class_of,
    hardest,
    mean_change,
    standing_of,
    together,
    write_progress,
)
from umbo.research.studies.projects import change_settings, load_project
from umbo.research.studies.sets import all_sets, load_case
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, page, table_download
from umbo.web.studies.steps import links_for, page_of

router = APIRouter(prefix="/studies/practice")

_CASES_ON_A_PAGE = 24


class NewDeck(DeckPlan):
    name: Line
    set_id: str


class Note(BaseModel):
    note: Prose


@router.get("/new")
def new(clinic: TheClinic, set_id: str | None = None) -> Response:
    with clinic.store.database.reading() as connection:
        sets = [one for one in all_sets(connection) if one.labelled]
    return page(clinic, "study/practice/new.html", sets=sets, chosen=set_id, plan=DeckPlan())


@router.post("/new")
def create(clinic: TheClinic, wanted: NewDeck) -> dict[str, str]:
    plan = DeckPlan(**wanted.model_dump(exclude={"name", "set_id"}))
    with clinic.store.database.writing() as connection:
        project = make_deck(connection, wanted.name, wanted.set_id, plan)
    return go(page_of(project), "The deck is dealt. Add your notes and your trainees.")


@router.get("/{project_id}")
def the_class(clinic: TheClinic, request: Request, project_id: str) -> Response:
    with clinic.store.database.reading() as connection:
        project = load_project(connection, project_id, "practice")
        deck, class_ = load_deck(connection, project.id), class_of(connection, project)
        results = [standing.results for standing in class_]
        missed = [(load_case(connection, card.id), found) for card, found in hardest(results)]
    return page(
        clinic,
        "study/practice/class.html",
        project=project,
        class_=class_,
        links=links_for(request, [standing.trainee for standing in class_]),
        whole=together(results),
        change=mean_change(results),
        missed=missed,
        counts=Counter((card.label, card.role) for card in deck.cards.values()),
        test_length=len(deck.having(Role.TEST_A)),
    )


@router.post("/{project_id}/pace")
def change_pace(clinic: TheClinic, project_id: str, pace: Pace) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        project = change_settings(connection, load_project(connection, project_id, "practice").id, **pace.model_dump())
    return go(page_of(project), "Saved.")


@router.get("/{project_id}/progress.csv")
def progress_table(clinic: TheClinic, project_id: str) -> Response:
    with clinic.store.database.reading() as connection:
        class_ = class_of(connection, load_project(connection, project_id, "practice"))
    return table_download(clinic, "progress.csv", partial(write_progress, class_=class_))


@router.get("/{project_id}/trainees/{trainee_id}")
def one_trainee(clinic: TheClinic, project_id: str, trainee_id: str) -> Response:
    with clinic.store.database.reading() as connection:
        project, trainee = load_project(connection, project_id, "practice"), load_participant(connection, trainee_id)
        if trainee.project_id != project.id:
            raise NotFoundError("This deck has no such trainee.")
        standing = standing_of(connection, project, trainee)
    return page(clinic, "study/practice/trainee.html", project=project, standing=standing)


@router.get("/{project_id}/cases")
def cases(
    clinic: TheClinic, project_id: str, role: Role = Role.PRACTICE, label: str = "", start: int = 0, case: str = ""
) -> Response:
    """A page of those with one role, or one `case` alone."""
    with clinic.store.database.reading() as connection:
        project = load_project(connection, project_id, "practice")
        deck, notes = load_deck(connection, project.id), notes_of(connection, project.id)
        cards = [card for card in deck.having(role) if label in ("", card.label) and case in ("", card.id)]
        cards.sort(key=lambda card: (card.label, card.pair or 0))
        pages = range(0, len(cards), _CASES_ON_A_PAGE)
        start = max((first for first in pages if first <= start), default=0)
        listed = [(card, load_case(connection, card.id)) for card in cards[start : start + _CASES_ON_A_PAGE]]
    return page(
        clinic,
        "study/practice/cases.html",
        project=project,
        sizes={each: len(deck.having(each)) for each in Role},
        role=role,
        label=label,
        pages=pages,
        start=start,
        listed=[(card, found, mark(found.model, card.label)) for card, found in listed],
        notes=notes,
    )


@router.post("/{project_id}/cases/{case_id}/note")
def change_note(clinic: TheClinic, project_id: str, case_id: str, typed: Note) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        write_note(connection, project_id, case_id, typed.note)
    return {"note": typed.note}


@router.post("/{project_id}/cases/{case_id}/remove")
def remove_case(clinic: TheClinic, project_id: str, case_id: str, role: Role = Role.PRACTICE) -> dict[str, str]:
    with clinic.store.database.writing() as connection:
        project = load_project(connection, project_id, "practice")
        remove_card(connection, project.id, case_id)
    return go(f"{page_of(project)}/cases?role={role}", "The case is out of this deck.")
