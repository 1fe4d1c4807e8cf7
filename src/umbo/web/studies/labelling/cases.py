"""A labeller's screens. They hold no one else's answer, no earlier label and nothing of the model's."""

from dataclasses import replace

from sqlalchemy import Connection

from umbo.research.studies.labelling.consensus import CANNOT_BE_JUDGED
from umbo.research.studies.labelling.project import Place, place_of, record
from umbo.research.studies.projects import answers_of
from umbo.research.studies.sets import load_case, pictures_of
from umbo.web.rendering import render
from umbo.web.studies.steps import Action, Reply, Seat, Shown, Step

_REVIEW = Action("review", "All", "b")


def answer(seat: Seat, reply: Reply) -> None:
    with seat.store.database.writing() as connection:
        record(connection, seat.project, seat.participant.id, reply.ticket, reply.answer)


def act(seat: Seat, action: str) -> Step:
    """An action is a case to go back to, or the review. Any other leads to the first case without an answer."""
    with seat.store.database.reading() as connection:
        if action == _REVIEW.name:
            return _review(connection, seat)
        place = place_of(connection, seat.project, seat.participant.id, action)
        if place.case_id is None:
            html = render("study/labelling/finished.html")
            return Step("All labelled", place.done, place.total, html, actions=_moves(place))
        shown = Shown(load_case(connection, place.case_id), place.case_id, place.answer)
    html = render("study/labelling/correcting.html") if place.answer else ""
    return Step(f"Case {place.number} of {place.total}", place.done, place.total, html, shown, _moves(place))


def _moves(place: Place) -> tuple[Action, ...]:
    """To leave a case that has an answer saves what the form then holds."""
    moves = (
        Action(place.before, "Back", "ArrowLeft") if place.before else None,
        Action(place.after or "", "Next", "ArrowRight") if place.answer else None,
        _REVIEW if place.done else None,
    )
    return tuple(replace(move, with_answer=place.answer is not None) for move in moves if move)


def _review(connection: Connection, seat: Seat) -> Step:
    pictures = pictures_of(connection, seat.project.set_id)
    piles: dict[str, list[tuple[str, str]]] = {
        name: [] for name in (*seat.project.question.diagnoses, CANNOT_BE_JUDGED)
    }
    for given in reversed(answers_of(connection, seat.participant.id)):
        diagnosis = given.answer and given.answer.diagnosis
        piles[diagnosis or CANNOT_BE_JUDGED].append((given.case_id, seat.url(pictures[given.case_id])))
    html = render("study/labelling/review.html", piles=piles, question=seat.project.question)
    return Step("Your answers", html=html, actions=(Action("", "Continue", "Enter"),))
