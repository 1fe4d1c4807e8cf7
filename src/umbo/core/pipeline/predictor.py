"""Open an ear's files, gather their good frames, and let the model weigh them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeAlias

import numpy as np

from umbo.arrays import Floats, Rgb
from umbo.core.imaging.crop import View, around_drum
from umbo.core.model.card import DIAGNOSIS
from umbo.core.model.detector import Detector
from umbo.core.model.model import Encoding, Model, load_model
from umbo.core.model.runtime import on_one_core
from umbo.core.pipeline.inputs import ModelInput, sample
from umbo.core.pipeline.keyframes import Keyframe, ScoredFrame
from umbo.core.pipeline.outline import lesion_map, lesions_in, segmented_lesion, trace
from umbo.core.pipeline.prediction import CONDITION_OF, FrameScores, Outline, Prediction, SegmentPrediction
from umbo.core.pipeline.segments import Obstacle, Segment, Selection, join, select_in_photo, shows_drum
from umbo.core.pipeline.selection import select_in_clip
from umbo.io.media import Frame, MediaError, open_media
from umbo.progress import Progress, silently
from umbo.vocabulary import Condition, as_known_to, finding_class

Source: TypeAlias = str | os.PathLike[str] | Rgb


@dataclass(frozen=True, slots=True)
class Inference:
    prediction: Prediction
    best: ScoredFrame
    """The frame to show: the one that the outline belongs to."""
    vector: Floats | None = None
    """The mean of the clearest stay's vectors, which is what a linear head reads."""
    vectors: tuple[Floats, ...] = ()
    """Those vectors, in time order, which is what any head reads."""


class Predictor:
    """A model, with the detector that checks each frame first. Several threads may share one."""

    def __init__(self, model: Model | None = None, detector: Detector | None = None) -> None:
        self.model = model or load_model()
        self.detector = detector or Detector(load_model())
        self.spec = self.model.card.spec

    def infer_from(self, sources: Sequence[Source], progress: Progress = silently) -> Inference:
        """The prediction in one ear's files. Raises `MediaError` when one cannot be opened."""
        if len(sources) == 1:
            return self.infer(self.select(sources[0], progress))
        return self.infer(join(self._gather_each(sources, progress)))

    def select(self, source: Source, progress: Progress = silently) -> Selection:
        if isinstance(source, np.ndarray):
            return select_in_photo(Frame.from_rgb(source), self.detector)
        with open_media(source) as media:
            if not media.is_clip:
                return select_in_photo(next(media.frames()), self.detector)
            seconds_done = 0

            def tell(scored: ScoredFrame) -> None:
                nonlocal seconds_done
                advance(int(scored.frame.time_s) - seconds_done)
                seconds_done = int(scored.frame.time_s)

            # The decoder's threads use the other cores.
            with on_one_core(), progress("Watching", int(media.duration_s or 0)) as advance:
                return select_in_clip(media, self.detector, self.spec, on_frame=tell)

    def _gather_each(self, sources: Sequence[Source], progress: Progress) -> Iterator[Selection]:
        for source in sources:
            try:
                yield self.select(source, progress)
            except MediaError as error:
                raise MediaError(f"{name_of(source)}: {error}") from error

    def infer(self, selection: Selection) -> Inference:
        segments = [(segment, segment.shots(self.spec)) for segment in selection.clearest_first]
        passed = [
            not self.model.rejects([shot.view.pixels for shot in shots], selection.good_share) for _, shots in segments
        ]
        is_rejected = passed[:1] == [False]
        weighed = [] if is_rejected else [self._segment(*segment) for segment in compress(segments, passed)]
        prediction = Prediction(
            width=selection.best.size[0],
            height=selection.best.size[1],
            model=self.model.file.identity,
            classes=self.model.card.classes,
            thresholds=self.model.card.thresholds,
            scores=weighed[0][0].scores if weighed else _scores(selection.best),
            obstacle=Obstacle.REJECTED if is_rejected else selection.obstacle,
            segments=tuple(segment for segment, _ in weighed),
            segments_dropped=selection.segments_dropped + passed.count(False),
        )
        if not weighed:
            return Inference(prediction, selection.best)
        vectors = weighed[0][1]
        return Inference(prediction, selection.best, np.mean(vectors, axis=0), vectors)

    def _segment(
        self, segment: Segment, candidates: Sequence[ModelInput]
    ) -> tuple[SegmentPrediction, tuple[Floats, ...]]:
        shots, best = sample(candidates, self.spec, self.detector), segment.keyframes[0]
        encodings, vectors = zip(*map(self._encode, shots), strict=True)
        in_time_order = tuple(vectors[at] for at in np.argsort([shot.time_s for shot in shots], kind="stable"))
        answers = self.model.answers(in_time_order)
        probabilities = answers.pop(DIAGNOSIS)
        knows_normal = Condition.NORMAL in probabilities
        normal = [self.model.probabilities([vector])[Condition.NORMAL] for vector in vectors if knows_normal]
        seen = [(shot.view, encoding) for shot, encoding in zip(shots, encodings, strict=True) if shot.keyframe is best]
        detections = [shot.detection(self.detector) for shot in shots]
        mapped, outlined = lesions_in([detection.regions for detection in detections]), next(iter(probabilities))
        if outlined == Condition.NORMAL and mapped:  # it is what keeps the ear from being read as normal
            outlined = as_known_to(CONDITION_OF[mapped[0]], list(probabilities))
        predicted = SegmentPrediction(
            start_s=round(segment.start_s, 2),
            end_s=round(segment.end_s, 2),
            panel=segment.panel,
            frame_times_s=tuple(round(shot.time_s, 2) for shot in shots),
            probabilities=probabilities,
            findings={name: {finding_class(c): p for c, p in one.items()} for name, one in answers.items()},
            least_normal=min(normal, default=None),
            shows_drum=any(shows_drum(detection, self.detector.limits) for detection in detections),
            mapped=mapped,
            scores=_scores(best.scored, best),
            outline=self._outline(outlined, best, next(iter(seen), None)),
        )
        return predicted, in_time_order

    def _encode(self, shot: ModelInput) -> tuple[Encoding, Floats]:
        """The whole view's encoding, and the frame's vector, which may include a mirrored look at the drum."""
        card, keyframe = self.model.card, shot.keyframe
        whole = (
            keyframe.detection.encoding
            if keyframe and self.model is self.detector.model
            else self.model.encode(shot.view.pixels)
        )
        if not (keyframe and card.second_look):
            return whole, self.model.vector(shot.view.pixels, whole)
        window = around_drum(keyframe.detection.regions, keyframe.scored.field.circle)
        return whole, self.model.with_second_look(
            whole, keyframe.scored.crop(card.close_up_size or card.size, window).pixels
        )

    def _outline(self, condition: str, keyframe: Keyframe, seen: tuple[View, Encoding] | None) -> Outline | None:
        """`seen` is what the model made of the look, if its sampler took it."""
        if condition == Condition.NORMAL:
            return None
        view, longer_side = seen[0] if seen else keyframe.scored.cut(self.spec), max(keyframe.scored.size)
        if self.model.card.outline == "segmentation" and (lesion := segmented_lesion(condition, view)) is not None:
            return trace(condition, lesion, view, longer_side)
        if (lesion := lesion_map(condition, keyframe.detection.regions)) is not None:
            return trace(condition, lesion, keyframe.scored.view, longer_side)
        if condition not in self.model.card.classes:
            return None
        support = self.model.support(seen[1] if seen else self.model.encode(view.pixels), condition)
        return None if support is None else trace(condition, (support - np.median(support)).clip(0), view, longer_side)


def _scores(scored: ScoredFrame, keyframe: Keyframe | None = None) -> FrameScores:
    quality = scored.quality
    return FrameScores(
        sharpness=round(quality.sharpness, 3),
        brightness=round(quality.brightness, 3),
        glare=round(quality.glare, 3),
        drum_seen=round(keyframe.detection.drum_seen, 3) if keyframe else None,
        coverage=round(keyframe.coverage, 3) if keyframe else None,
    )


def name_of(source: Source) -> str:
    return "<array>" if isinstance(source, np.ndarray) else os.fspath(source)
