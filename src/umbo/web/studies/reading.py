"""What a reader's page shows. The templates here are given the advice, and never a case that is open."""

from umbo.research.studies.reader_study.design import Design, Round
from umbo.research.studies.reader_study.session import ReaderSession, SessionState, advice_of
from umbo.web.rendering import render
from umbo.web.studies.steps import Action, Reply, Seat, Shown, Step

_PAUSE = Action("pause", "Submit and pause", "p", with_answer=True)


class ReaderStudy:
    def step(self, seat: Seat) -> Step:
        sitting = _sitting(seat)
        return _step(sitting, sitting.look())

    def act(self, seat: Seat, action: str) -> Step:
        sitting = _sitting(seat)
        return _step(sitting, sitting.go_on() if action == "begin" else sitting.look())

    def answer(self, seat: Seat, reply: Reply) -> Step:
        sitting, pause = _sitting(seat), reply.action == _PAUSE.name
        moment = sitting.answer(
            reply.ticket, reply.answer, seconds_left=reply.seconds_left, pause=pause, ran_out=reply.out_of_time
        )
        return _step(sitting, moment)


COURSE = ReaderStudy()


def _sitting(seat: Seat) -> ReaderSession:
    design = Design(**seat.project.settings)
    return ReaderSession(seat.store.database, seat.participant.id, seat.project.question, design, seat.clinic.started_s)


def _step(sitting: ReaderSession, moment: SessionState) -> Step:
    standing, design, question = moment.standing, sitting.design, sitting.question
    turn, case = standing.turn, moment.case
    if turn and case:
        is_aided = turn.round is Round.AIDED
        aid = (
            render("study/aid.html", advice=advice_of(case.model, question, design), question=question)
            if is_aided
            else ""
        )
        shown = Shown(
            case, str(turn.position), outlined=is_aided and design.shows_outline, seconds_left=moment.seconds_left
        )
        return Step(
            f"Case {standing.done + 1} of {standing.total}", standing.done, standing.total, aid, shown, (_PAUSE,)
        )
    html = render("study/between.html", moment=moment, design=design, question=question)
    if turn is None:
        return Step("You have finished", html=html)
    if moment.is_waiting:
        return Step("The first round is done", html=html)
    begin = Action("begin", "Continue" if standing.done else "Begin", "Enter")
    return Step(f"Round {standing.period} of 2", standing.done, standing.total, html, actions=(begin,))
