"""What a fold's exported model makes of the files that it left out, and the report on that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from umbo.arrays import Floats
from umbo.core.model.card import DIAGNOSIS, Card, Output
from umbo.core.model.detector import Detector
from umbo.core.model.file import ModelFile
from umbo.core.model.model import Model, probabilities_of
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.decision import decide, picture_of
from umbo.core.pipeline.keyframes import Keyframe, ScoredFrame
from umbo.core.pipeline.prediction import Prediction, SegmentPrediction
from umbo.core.pipeline.predictor import Predictor
from umbo.core.pipeline.segments import Obstacle, Segment, Selection
from umbo.io.media import Frame
from umbo.research.calibration import HeldOutLogits
from umbo.research.evaluation.cases import Evaluation, LabelledCase, LeftOut, ModelAnswers, Predicted, PredictedColumn
from umbo.research.evaluation.from_model import name_of_case
from umbo.research.evaluation.fusion import trace_in
from umbo.research.evaluation.output import prepare, write_files
from umbo.research.evaluation.overlap import distance_to, training_hashes
from umbo.research.evaluation.results import Results, results_of
from umbo.research.training.calibration import FoldScores
from umbo.research.training.inputs.audit import Checked
from umbo.research.training.inputs.cache import CacheEntry
from umbo.research.training.inputs.collect import answer_to
from umbo.values import Value
from umbo.vocabulary import Condition


class HeldOutPrediction(Value):
    """Before calibration. A file that is too poor to read has no logits."""

    obstacle: Obstacle | None
    logits: dict[str, list[float]]
    each_frame: list[list[float]]
    """The diagnosis's logits."""
    ear_signs: tuple[float, float, float] | None = None
    """From a model with an ear check of its own."""
    training_distance: int | None = None


_PREDICTIONS = TypeAdapter(list[HeldOutPrediction])


def opinions_of(file: ModelFile, entries: Sequence[CacheEntry]) -> Iterator[HeldOutPrediction]:
    model, hashes = Model(file), training_hashes(file)
    predictor = Predictor(model, Detector(model) if file.card.detector else None)

    def opinion(entry: CacheEntry) -> HeldOutPrediction:
        obstacle, signs = entry.facts.obstacle, None
        vectors: tuple[Floats, ...] = ()
        if keyframes := _keyframes(entry, predictor.detector):
            signs = keyframes[0].detection.signs if file.card.detector else None
            vectors = predictor.infer(Selection((Segment(keyframes),), keyframes[0].scored)).vectors
        elif obstacle in (None, Obstacle.NOT_AN_EAR) and (views := entry.pictures("view")):
            obstacle = obstacle or (Obstacle.REJECTED if model.rejects(views) else None)
            vectors = tuple(map(model.vector, views))
        return HeldOutPrediction(
            obstacle=obstacle,
            logits={name: _plain(logits) for name, logits in model.all_logits(vectors).items()} if vectors else {},
            each_frame=[_plain(model.logits([vector])) for vector in vectors],
            ear_signs=signs,
            training_distance=None if hashes is None else distance_to(hashes, entry.pictures("thumbnail")[0]),
        )

    return on_all_cores(opinion, entries)


def _keyframes(entry: CacheEntry, detector: Detector) -> tuple[Keyframe, ...]:
    """Empty unless the cache holds whole frames."""
    scored_frames = (ScoredFrame.at(Frame.from_rgb(pixels, at)) for at, pixels in enumerate(entry.pictures("frame")))
    return tuple(
        Keyframe(scored, detector.detect(scored.view.pixels)) for scored in scored_frames if not scored.quality.fault
    )


def _plain(logits: Floats) -> list[float]:
    return logits.astype(float).tolist()


@dataclass(frozen=True, slots=True)
class FoldPredictions:
    card: Card
    files: Sequence[Checked]
    opinions: Sequence[HeldOutPrediction]

    def outcome(self) -> FoldScores:
        diagnosis, *others = self.card.outputs
        findings = {output.name: self._trial(output) for output in others}
        return FoldScores(self._trial(diagnosis), self._signs(of_ears=True), self._signs(of_ears=False), findings)

    def _trial(self, output: Output) -> HeldOutLogits:
        scored = [
            (opinion.logits[output.name], answer)
            for file, opinion in zip(self.files, self.opinions, strict=True)
            if opinion.logits and (answer := answer_to(output.name, file.item.example))
        ]
        logits = np.reshape([logits for logits, _ in scored], (len(scored), len(output.classes)))
        return HeldOutLogits(output.classes, logits, [answer for _, answer in scored])

    def _signs(self, *, of_ears: bool) -> Floats:
        pairs = zip(self.files, self.opinions, strict=True)
        signs = [one.ear_signs for file, one in pairs if one.ear_signs and file.item.example.is_ear == of_ears]
        return np.reshape(signs, (-1, 3))


def write_report(
    folder: Path, sittings: Sequence[FoldPredictions], final: ModelFile, *, model: str, data: str
) -> Results | None:
    """A file that was left out several times counts once, by its first reading. None without a labelled file."""
    card = final.card
    firsts: dict[int, tuple[Checked, HeldOutPrediction, Card]] = {}
    for sitting in sittings:
        for file, opinion in zip(sitting.files, sitting.opinions, strict=True):
            if file.item.example.label:
                firsts.setdefault(id(file), (file, opinion, sitting.card))
    if not (read := list(firsts.values())):
        return None
    subjects = [_subject(file, opinion, card) for file, opinion, _ in read]
    diagnoses = [_diagnosis(*one, card, subject) for one, subject in zip(read, subjects, strict=True)]
    findings = {
        output.name: PredictedColumn(output.classes, [_finding(opinion, output) for _, opinion, _ in read])
        for output in card.outputs[1:]
    }
    trial = Evaluation(
        data=data,
        subjects=subjects,
        groups=np.unique([file.item.example.group for file, _, _ in read], return_inverse=True)[1].tolist(),
        left_out=LeftOut(0, 0, None),
        first=ModelAnswers(
            model, PredictedColumn(card.classes, diagnoses), findings, [file.item.unused for file, _, _ in read]
        ),
        trained_on=tuple(source.name for source in card.sources),
    )
    results = results_of(trial)
    prepare(folder)
    write_files(folder, trial, results)
    return results


def _subject(file: Checked, opinion: HeldOutPrediction, card: Card) -> LabelledCase:
    case, facts = file.item.case, file.entry.facts
    return LabelledCase(
        name_of_case(case),
        replace(case, site=file.item.example.site),
        {output.name: file.item.example.findings.get(output.name) for output in card.outputs[1:]},
        trace_in(case.row),
        size=facts.size,
        duration_s=facts.duration_s,
        best_frame_s=facts.best_frame_s,
        training_distance=opinion.training_distance,
    )


def _diagnosis(file: Checked, opinion: HeldOutPrediction, own: Card, final: Card, subject: LabelledCase) -> Predicted:
    """The verdict that `analyze` would give with the fold's weights and the final calibration."""
    facts, output = file.entry.facts, own.outputs[0].model_copy(update={"temperature": final.outputs[0].temperature})
    segments = []
    if opinion.logits and not opinion.obstacle:
        normal = [probabilities_of(logits, output).get(Condition.NORMAL) for logits in opinion.each_frame]
        segments.append(
            SegmentPrediction(
                start_s=0,
                end_s=facts.duration_s or 0,
                frame_times_s=(facts.best_frame_s,) * len(normal),
                probabilities=probabilities_of(opinion.logits[DIAGNOSIS], output),
                least_normal=min((share for share in normal if share is not None), default=None),
                shows_drum=facts.shows_drum,
                scores=facts.scores,
                outline=None,
            )
        )
    elif not opinion.obstacle:
        return Predicted()
    prediction = Prediction(
        width=facts.size[0],
        height=facts.size[1],
        model=own.recipe,
        classes=own.classes,
        thresholds=final.thresholds,
        scores=facts.scores,
        obstacle=opinion.obstacle,
        segments=tuple(segments),
    )
    reading = decide(prediction, source=subject.name)
    shares = reading.probabilities and dict.fromkeys(final.classes, 0.0) | reading.probabilities
    picture = picture_of(prediction)[0] if subject.trace and reading.candidates else None
    return replace(Predicted.likeliest(shares), status=reading.status, reason=reading.reason, picture=picture)


def _finding(opinion: HeldOutPrediction, output: Output) -> Predicted:
    is_read = opinion.logits and not opinion.obstacle
    return Predicted.likeliest(probabilities_of(opinion.logits[output.name], output) if is_read else None)
