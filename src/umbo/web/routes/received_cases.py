"""A reviewer's screen for one case that another clinic has sent."""

from contextlib import ExitStack
from io import BytesIO
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from umbo.clinic.exchange.queue import Queue, State
from umbo.clinic.people import Deed
from umbo.clinic.records import Findings, NotFoundError, RecordError
from umbo.clinic.records.patient import signed
from umbo.clinic.records.reviews import Answer, Comment, EarAnswer, short_code
from umbo.core.protocol import Action
from umbo.language import gettext
from umbo.vocabulary import Condition, Side
from umbo.web.acting import TheActor
from umbo.web.clinic import TheClinic
from umbo.web.forms import DurationForm
from umbo.web.rendering import go, page

router = APIRouter(prefix="/review/cases")

Number = Annotated[int, Path(ge=0, lt=2**53)]
Ticks = tuple[Condition | Literal["drum_not_seen", "retake"], ...]
_USUAL_DAYS = {Action.SPECIALIST: 14, Action.CLINICIAN: 2, Action.REPEAT: 7, Action.RECHECK: 30}
"""Offered, for the reviewer to change."""


class AnswerForm(DurationForm):
    revision: int
    reply_revision: int
    right: Ticks = ()
    left: Ticks = ()
    step: Action | None = None
    comment: Comment = ""
    by: str = ""

    def answer(self, by: str) -> Answer:
        if self.step is None:
            raise RecordError(gettext("Choose the next step."))
        days = self.symptom_days() if self.step in _USUAL_DAYS else 0
        return Answer(
            by=signed(by),
            right=_ear(self.right),
            left=_ear(self.left),
            action=self.step,
            within_days=_USUAL_DAYS[self.step] if days is None else days,
            comment=self.comment,
        )


@router.post("/delete-replied")
def delete_replied(clinic: TheClinic, actor: TheActor) -> dict[str, str]:
    Queue(clinic.store).delete_replied()
    clinic.log.add(Deed.DELETED, actor, detail="cases")
    return go("/review?show=answered")


@router.get("/{case_id}")
def case(
    clinic: TheClinic, actor: TheActor, case_id: str, after: Annotated[str, Query(pattern=r"^[0-9a-f]*$")] = ""
) -> Response:
    """`after` is the case that was just answered."""
    queue = Queue(clinic.store)
    received = queue.get(case_id)
    clinic.log.add_once(Deed.OPENED, actor, detail=short_code(received.case.id))
    return page(
        clinic,
        "review/case.html",
        received=received,
        hides_reading=clinic.store.settings().hide_reading and received.reply is None,
        just_answered=after,
        following=queue.after(case_id),
        in_queue=queue.count(State.WAITING),
        actions={action: _USUAL_DAYS.get(action) for action in Action},
    )


@router.post("/{case_id}")
def answer(clinic: TheClinic, actor: TheActor, case_id: str, form: AnswerForm) -> dict[str, str]:
    queue, by = Queue(clinic.store), actor.or_typed(form.by)
    queue.answer(case_id, form.answer(by.name), revision=form.revision, reply_revision=form.reply_revision)
    clinic.log.add(Deed.REVIEWED, by, detail=short_code(queue.get(case_id).case.id))
    for following in queue.find(State.WAITING, 1):
        return go(f"/review/cases/{following.id}?after={case_id}")
    return go("/review?show=answered")


@router.post("/{case_id}/delete")
def delete(clinic: TheClinic, actor: TheActor, case_id: str) -> dict[str, str]:
    queue = Queue(clinic.store)
    code = short_code(queue.get(case_id).case.id)
    queue.delete(case_id)
    clinic.log.add(Deed.DELETED, actor, detail=code)
    return go("/review?show=queue", gettext("The case is deleted."))


@router.get("/{case_id}/media/{revision}/{number}")
def media(clinic: TheClinic, case_id: str, revision: Number, number: Number) -> Response:
    content, is_clip = Queue(clinic.store).attachment(case_id, revision, number)
    if not is_clip:
        return Response(content, media_type="image/jpeg")
    with ExitStack() as stack:  # Safari plays only what is served in ranges, as a file is
        path = stack.enter_context(clinic.on_disk(BytesIO(content)))
        return FileResponse(path, media_type="video/mp4", background=BackgroundTask(stack.pop_all().close))


@router.get("/{case_id}/tympanograms/{side}")
def tympanogram(clinic: TheClinic, case_id: str, side: Side) -> Response:
    from umbo.core.tympanometry.plot import plot_png

    case = Queue(clinic.store).get(case_id).case
    for ear in case.ears:
        if ear.side is side and ear.trace:
            return Response(plot_png(ear.trace.tympanogram, case.age_months), media_type="image/png")
    raise NotFoundError(gettext("This ear has no tympanogram."))


def _ear(ticks: Ticks) -> EarAnswer:
    conditions = tuple(tick for tick in ticks if isinstance(tick, Condition))
    findings = Findings(conditions=conditions, drum_not_seen="drum_not_seen" in ticks)
    return EarAnswer(findings=findings, retake="retake" in ticks)
