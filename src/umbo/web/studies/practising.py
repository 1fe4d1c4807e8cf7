"""A trainee's steps: the test before, practice with its feedback, the test after, and their progress."""

from sqlalchemy import Connection

from umbo.research.studies.practice.decks import Role
from umbo.research.studies.practice.progress import PracticeStage, PracticeTurn, TraineeProgress, standing_of
from umbo.research.studies.practice.session import latest_feedback, open_turn, take_answer
from umbo.research.studies.sets import load_case
from umbo.web.rendering import render
from umbo.web.studies.steps import Action, Reply, Seat, Shown, Step

_NEXT, _PROGRESS, _TEST = "next", "progress", "test"
_TESTS = {PracticeStage.BEFORE: "Test before practice", PracticeStage.AFTER: "Test after practice"}
_TO_PROGRESS = Action(_PROGRESS, "Progress", "p")


class Practising:
    def step(self, seat: Seat) -> Step:
        with seat.store.database.reading() as connection:
            return _present(connection, seat, _standing(connection, seat))

    def answer(self, seat: Seat, reply: Reply) -> Step:
        answer = seat.project.question.checked(reply.answer)
        with seat.store.database.writing() as connection:
            earlier = _standing(connection, seat)
            if not take_answer(connection, earlier, reply.ticket, answer):
                return _present(connection, seat, earlier)
            standing = _standing(connection, seat)
            if earlier.stage is PracticeStage.PRACTICE:
                return _feedback(connection, seat, standing)
            is_over = standing.stage is not earlier.stage
            return _progress(seat, standing) if is_over else _next(connection, seat, standing, standing.stage)

    def act(self, seat: Seat, action: str) -> Step:
        if action not in (_NEXT, _TEST):
            with seat.store.database.reading() as connection:
                return _progress(seat, _standing(connection, seat))
        with seat.store.database.writing() as connection:
            standing = _standing(connection, seat)
            begins_test = action == _TEST and standing.answers_to_go == 0
            return _next(connection, seat, standing, PracticeStage.AFTER if begins_test else standing.stage)


COURSE = Practising()


def _standing(connection: Connection, seat: Seat) -> TraineeProgress:
    return standing_of(connection, seat.project, seat.participant)


def _present(connection: Connection, seat: Seat, standing: TraineeProgress) -> Step:
    if turn := standing.waiting.get(standing.stage):
        return _question(connection, standing, standing.stage, turn)
    is_at_home = standing.stage is not PracticeStage.PRACTICE or standing.results.after
    return _progress(seat, standing) if is_at_home else _feedback(connection, seat, standing)


def _next(connection: Connection, seat: Seat, standing: TraineeProgress, stage: PracticeStage) -> Step:
    turn = open_turn(connection, standing, stage)
    return _question(connection, standing, stage, turn) if turn else _progress(seat, standing)


def _question(connection: Connection, standing: TraineeProgress, stage: PracticeStage, turn: PracticeTurn) -> Step:
    """Nothing here may depend on the case but its picture: not even whether it was missed before."""
    done, shown = len(standing.attempts[stage]), Shown(load_case(connection, turn.card.id), turn.ticket)
    if stage is PracticeStage.PRACTICE:
        return Step(f"Practice case {done + 1}", done, _goal(standing), case=shown, actions=(_TO_PROGRESS,))
    return Step(f"{_TESTS[stage]}: {done + 1} of {standing.test_length}", done, standing.test_length, case=shown)


def _feedback(connection: Connection, seat: Seat, standing: TraineeProgress) -> Step:
    if (feedback := latest_feedback(connection, standing)) is None:
        return _progress(seat, standing)
    done = len(standing.attempts[PracticeStage.PRACTICE])
    html = render(
        "study/practice/feedback.html", seat=seat, feedback=feedback, is_test_open=standing.answers_to_go == 0
    )
    shown = Shown(feedback.case, "", asks=False, outlined=True)
    actions = (Action(_NEXT, "Next case", "Enter"), _TO_PROGRESS)
    return Step(f"Practice case {done}", done, _goal(standing), html, shown, actions)


def _progress(seat: Seat, standing: TraineeProgress) -> Step:
    stage, has_practice = standing.stage, bool(standing.deck.having(Role.PRACTICE))
    actions = []
    if stage is not PracticeStage.PRACTICE:
        actions.append(Action(_NEXT, "Continue the test" if standing.attempts[stage] else "Start the test", "Enter"))
    elif has_practice:
        actions.append(Action(_NEXT, "Practise", "Enter"))
    if standing.answers_to_go == 0:
        actions.append(Action(_TEST, "Start the test after practice", "t"))
    html = render("study/practice/home.html", seat=seat, standing=standing, has_practice=has_practice)
    return Step("Your progress" if any(standing.attempts.values()) else "Welcome", html=html, actions=tuple(actions))


def _goal(standing: TraineeProgress) -> int:
    return standing.pace.practice_answers if standing.answers_to_go is not None else 0
