"""A trial from a model and labelled files, each read as `umbo analyze` reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from umbo.arrays import Integers
from umbo.core.model.model import Model
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.decision import Status
from umbo.core.pipeline.inputs import serves
from umbo.core.pipeline.prediction import Prediction
from umbo.core.pipeline.predictor import Predictor
from umbo.io.media import MediaError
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
        predictions = [
            each.predict(selection if serves(predictor.spec, each.spec) else each.select(path)) for each in predictors
        ]
        subject = replace(
            subject,
            size=selection.best.size,
            duration_s=selection.duration_s,
            best_frame_s=selection.best.frame.time_s,
            training_distance=None if hashes is None else nearest_training_distance(selection, hashes),
        )
        return _Seen(
            subject,
            [Predicted.of(prediction, subject) for prediction in predictions],
            findings_of(predictions[0]),
            whole_and_blanked(selection, predictor.model, predictor.detector)
            if control
            else (Predicted(), Predicted()),
            signature_of(selection, predictor.detector),
        )
    except MediaError as error:
        return _Seen(subject, [Predicted(status=Status.ERROR, reason=str(error))] * len(predictors), {})


def findings_of(prediction: Prediction) -> dict[str, Predicted]:
    findings = prediction.segments[0].findings if prediction.segments else {}
    return {name: Predicted.likeliest(shares) for name, shares in findings.items()}
