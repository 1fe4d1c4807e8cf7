"""A trial from a model and labelled files, each read as `umbo analyze` reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from umbo.arrays import Integers
from umbo.core.model.model import Model
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.decision import decide, picture_of
from umbo.core.pipeline.predictor import Inference, Predictor
from umbo.core.pipeline.reading import Status
from umbo.io.media import MediaError, open_media
from umbo.progress import Progress, counted, silently
from umbo.research.datasets.cases import Case, unused_cells
from umbo.research.datasets.groups import group_cases
from umbo.research.datasets.signature import Signature, signature_of
from umbo.research.evaluation.cases import (
    Evaluation,
    LabelledCase,
    ModelAnswers,
    Predicted,
    PredictedColumn,
    choose_cases,
    finding_in,
)
from umbo.research.evaluation.control import whole_and_blanked
from umbo.research.evaluation.fusion import trace_columns, trace_in
from umbo.research.evaluation.overlap import nearest_training_distance, training_hashes
from umbo.vocabulary import condition_of, finding_class


@dataclass(frozen=True, slots=True)
class _Seen:
    """What is kept of one file. It holds no frame."""

    subject: LabelledCase
    diagnoses: list[Predicted]
    """One for each model."""
    findings: dict[str, Predicted]
    control: tuple[Predicted, Predicted] = (Predicted(), Predicted())
    signature: Signature | None = None


def run_trial(
    cases: Sequence[Case],
    predictor: Predictor,
    *,
    data: str,
    compared: Model | None = None,
    control: bool = True,
    progress: Progress = silently,
) -> Evaluation:
    cases, left_out = choose_cases(cases, data)
    card = predictor.model.card
    subjects = [
        LabelledCase(
            name_of_case(case),
            case,
            {o.name: finding_in(case.row, o.name) for o in card.outputs[1:]},
            trace_in(case.row),
        )
        for case in cases
    ]
    predictors = [predictor, *([Predictor(compared, predictor.detector)] if compared else [])]
    see = partial(_see, predictors=predictors, hashes=training_hashes(predictor.model.file), control=control)
    seen = list(counted(on_all_cores(see, subjects), progress, "Reading", len(cases)))

    first, *second = (
        ModelAnswers(
            each.model.file.identity, PredictedColumn(each.model.card.classes, [one.diagnoses[at] for one in seen])
        )
        for at, each in enumerate(predictors)
    )
    findings = {
        output.name: PredictedColumn(
            tuple(map(finding_class, output.classes)), [one.findings.get(output.name, Predicted()) for one in seen]
        )
        for output in card.outputs[1:]
    }
    whole, blanked = (PredictedColumn(card.classes, [one.control[at] for one in seen]) for at in (0, 1))
    unused = unused_cells(cases, lambda table: [*findings, *trace_columns(table)])
    return Evaluation(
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


def _see(subject: LabelledCase, *, predictors: list[Predictor], hashes: Integers | None, control: bool) -> _Seen:
    predictor, path = predictors[0], subject.case.path
    try:
        selection = predictor.select(path)
        inferences = [
            each.infer(selection if _can_share(predictor, each) else each.select(path)) for each in predictors
        ]
        subject = replace(
            subject,
            size=selection.best.size,
            duration_s=_duration_s(path),
            best_frame_s=selection.best.frame.time_s,
            training_distance=None if hashes is None else nearest_training_distance(selection, hashes),
        )
        return _Seen(
            subject,
            [_diagnosis(inference, subject) for inference in inferences],
            _findings(inferences[0]),
            whole_and_blanked(selection, predictor.model, predictor.detector)
            if control
            else (Predicted(), Predicted()),
            signature_of(selection, predictor.detector),
        )
    except MediaError as error:
        return _Seen(subject, [Predicted(status=Status.ERROR, reason=str(error))] * len(predictors), {})


def _can_share(selector: Predictor, other: Predictor) -> bool:
    """A pool of frames is cut and thinned for one model."""
    return other.spec == selector.spec or not other.spec.needs_a_pool


def _diagnosis(inference: Inference, subject: LabelledCase) -> Predicted:
    prediction = inference.prediction
    reading = decide(prediction, source=subject.name)
    answer = replace(Predicted.likeliest(reading.probabilities), status=reading.status, reason=reading.reason)
    if not (subject.trace and reading.candidates):
        return answer
    return replace(answer, picture=picture_of(prediction)[0])


def _findings(inference: Inference) -> dict[str, Predicted]:
    return {
        name: Predicted.likeliest(shares)
        for clearest in inference.prediction.segments[:1]
        for name, shares in clearest.findings.items()
    }


def _duration_s(path: Path) -> float | None:
    with open_media(path) as media:
        return media.duration_s or None if media.is_clip else 0.0
