"""A trial from a model and labelled files, each read as `umbo analyze` reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from umbo.arrays import Integers
from umbo.datasets.cases import Case
from umbo.datasets.groups import Signature, group_cases, signature_of
from umbo.datasets.unused import unused_cells
from umbo.evaluation.control import whole_and_blanked
from umbo.evaluation.findings import finding_in
from umbo.evaluation.fusion import trace_columns, trace_in
from umbo.evaluation.overlap import nearest_training_distance, training_hashes
from umbo.evaluation.trial import Answer, Answers, Predictions, Subject, Trial, choose_cases
from umbo.media import MediaError, open_media
from umbo.model.model import Model
from umbo.model.runtime import on_all_cores
from umbo.progress import Progress, counted, silently
from umbo.reading.reader import Examination, Reader
from umbo.reading.reading import Status
from umbo.reading.verdict import decide, picture_of
from umbo.vocabulary import condition_of, finding_class


@dataclass(frozen=True, slots=True)
class _Seen:
    """What is kept of one file. It holds no frame."""

    subject: Subject
    diagnoses: list[Answer]
    """One for each model."""
    findings: dict[str, Answer]
    control: tuple[Answer, Answer] = (Answer(), Answer())
    signature: Signature | None = None


def run_trial(
    cases: Sequence[Case],
    reader: Reader,
    *,
    data: str,
    compared: Model | None = None,
    control: bool = True,
    progress: Progress = silently,
) -> Trial:
    cases, left_out = choose_cases(cases, data)
    card = reader.model.card
    subjects = [
        Subject(
            name_of_case(case),
            case,
            {o.name: finding_in(case.row, o.name) for o in card.outputs[1:]},
            trace_in(case.row),
        )
        for case in cases
    ]
    readers = [reader, *([Reader(compared, reader.scout)] if compared else [])]
    see = partial(_see, readers=readers, hashes=training_hashes(reader.model.file), control=control)
    seen = list(counted(on_all_cores(see, subjects), progress, "Reading", len(cases)))

    first, *second = (
        Predictions(each.model.file.identity, Answers(each.model.card.classes, [one.diagnoses[at] for one in seen]))
        for at, each in enumerate(readers)
    )
    findings = {
        output.name: Answers(
            tuple(map(finding_class, output.classes)), [one.findings.get(output.name, Answer()) for one in seen]
        )
        for output in card.outputs[1:]
    }
    whole, blanked = (Answers(card.classes, [one.control[at] for one in seen]) for at in (0, 1))
    unused = unused_cells(cases, lambda table: [*findings, *trace_columns(table)])
    return Trial(
        data=data,
        subjects=[one.subject for one in seen],
        groups=group_cases(cases, [one.signature for one in seen], progress),
        left_out=left_out,
        first=replace(first, findings=findings, unused=unused),
        second=next(iter(second), None),
        control=(whole, blanked) if control else None,
        trained_on=tuple(source.name for source in card.sources),
    )


def name_of_case(case: Case) -> str:
    """As the table has it, or from the class folder down: a report is passed on, and should not show more."""
    if case.row:
        return case.row.text("path")
    parts = case.path.parts
    labelled = [at for at, part in enumerate(parts[:-1]) if condition_of(part) == case.label]
    return Path(*parts[labelled[-1] if labelled else -1 :]).as_posix()


def _see(subject: Subject, *, readers: list[Reader], hashes: Integers | None, control: bool) -> _Seen:
    reader, path = readers[0], subject.case.path
    try:
        gathering = reader.gather(path)
        examinations = [each.weigh(gathering if _can_share(reader, each) else each.gather(path)) for each in readers]
        subject = replace(
            subject,
            size=gathering.best.size,
            duration_s=_duration_s(path),
            best_frame_s=gathering.best.frame.time_s,
            training_distance=None if hashes is None else nearest_training_distance(gathering, hashes),
        )
        return _Seen(
            subject,
            [_diagnosis(examination, subject) for examination in examinations],
            _findings(examinations[0]),
            whole_and_blanked(gathering, reader.model, reader.scout) if control else (Answer(), Answer()),
            signature_of(gathering, reader.scout),
        )
    except MediaError as error:
        return _Seen(subject, [Answer(status=Status.ERROR, reason=str(error))] * len(readers), {})


def _can_share(gatherer: Reader, other: Reader) -> bool:
    """A pool of frames is cut and thinned for one model."""
    return other.intake == gatherer.intake or not other.intake.needs_a_pool


def _diagnosis(examination: Examination, subject: Subject) -> Answer:
    evidence = examination.evidence
    reading = decide(evidence, source=subject.name)
    answer = replace(Answer.likeliest(reading.probabilities), status=reading.status, reason=reading.reason)
    if not (subject.trace and reading.candidates):
        return answer
    return replace(answer, picture=picture_of(evidence)[0])


def _findings(examination: Examination) -> dict[str, Answer]:
    return {
        name: Answer.likeliest(shares)
        for clearest in examination.evidence.impressions[:1]
        for name, shares in clearest.findings.items()
    }


def _duration_s(path: Path) -> float | None:
    with open_media(path) as media:
        return media.duration_s or None if media.is_clip else 0.0
