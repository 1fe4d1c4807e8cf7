"""Open an ear's files, gather their good frames, and let the model weigh them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeAlias

import numpy as np

from umbo.arrays import Floats, Rgb
from umbo.media import Frame, MediaError, open_media
from umbo.model.card import DIAGNOSIS
from umbo.model.model import Encoding, Model, load_model
from umbo.model.runtime import on_one_core
from umbo.model.scout import Scout
from umbo.progress import Progress, silently
from umbo.reading.evidence import CONDITION_OF, Evidence, Impression, Outline, Scores
from umbo.reading.gathering import Gathering, Obstacle, Stay, gather_photo, join
from umbo.reading.glance import Glance, Look
from umbo.reading.outline import lesion_map, lesions_in, segmented_lesion, trace
from umbo.reading.shots import Shot, sample
from umbo.reading.stays import shows_drum
from umbo.reading.watching import gather_clip
from umbo.view.crop import View
from umbo.view.regions import around_drum
from umbo.vocabulary import Condition, as_known_to, finding_class

Source: TypeAlias = str | os.PathLike[str] | Rgb


@dataclass(frozen=True, slots=True)
class Examination:
    evidence: Evidence
    best: Glance
    """The frame to show: the one that the outline belongs to."""
    vector: Floats | None = None
    """The mean of the clearest stay's vectors, which is what a linear head reads."""
    vectors: tuple[Floats, ...] = ()
    """Those vectors, in time order, which is what any head reads."""


class Reader:
    """A model, with the scout that checks each frame first. Several threads may share one."""

    def __init__(self, model: Model | None = None, scout: Scout | None = None) -> None:
        self.model = model or load_model()
        self.scout = scout or Scout(load_model())
        self.intake = self.model.card.intake

    def examine(self, sources: Sequence[Source], progress: Progress = silently) -> Examination:
        """The evidence in one ear's files. Raises `MediaError` when one cannot be opened."""
        if len(sources) == 1:
            return self.weigh(self.gather(sources[0], progress))
        return self.weigh(join(self._gather_each(sources, progress)))

    def gather(self, source: Source, progress: Progress = silently) -> Gathering:
        if isinstance(source, np.ndarray):
            return gather_photo(Frame.from_rgb(source), self.scout)
        with open_media(source) as media:
            if not media.is_clip:
                return gather_photo(next(media.frames()), self.scout)
            seconds_done = 0

            def tell(glance: Glance) -> None:
                nonlocal seconds_done
                advance(int(glance.frame.time_s) - seconds_done)
                seconds_done = int(glance.frame.time_s)

            # The decoder's threads use the other cores.
            with on_one_core(), progress("Watching", int(media.duration_s or 0)) as advance:
                return gather_clip(media, self.scout, self.intake, on_glance=tell)

    def _gather_each(self, sources: Sequence[Source], progress: Progress) -> Iterator[Gathering]:
        for source in sources:
            try:
                yield self.gather(source, progress)
            except MediaError as error:
                raise MediaError(f"{name_of(source)}: {error}") from error

    def weigh(self, gathering: Gathering) -> Examination:
        stays = [(stay, stay.shots(self.intake)) for stay in gathering.clearest_first]
        passed = [
            not self.model.rejects([shot.view.pixels for shot in shots], gathering.good_share) for _, shots in stays
        ]
        is_rejected = passed[:1] == [False]
        weighed = [] if is_rejected else [self._impression(*stay) for stay in compress(stays, passed)]
        evidence = Evidence(
            width=gathering.best.size[0],
            height=gathering.best.size[1],
            model=self.model.file.identity,
            classes=self.model.card.classes,
            thresholds=self.model.card.thresholds,
            scores=weighed[0][0].scores if weighed else _scores(gathering.best),
            obstacle=Obstacle.REJECTED if is_rejected else gathering.obstacle,
            impressions=tuple(impression for impression, _ in weighed),
            stays_dropped=gathering.stays_dropped + passed.count(False),
        )
        if not weighed:
            return Examination(evidence, gathering.best)
        vectors = weighed[0][1]
        return Examination(evidence, gathering.best, np.mean(vectors, axis=0), vectors)

    def _impression(self, stay: Stay, candidates: Sequence[Shot]) -> tuple[Impression, tuple[Floats, ...]]:
        shots, best = sample(candidates, self.intake, self.scout), stay.looks[0]
        encodings, vectors = zip(*map(self._encode, shots), strict=True)
        in_time_order = tuple(vectors[at] for at in np.argsort([shot.time_s for shot in shots], kind="stable"))
        answers = self.model.answers(in_time_order)
        probabilities = answers.pop(DIAGNOSIS)
        knows_normal = Condition.NORMAL in probabilities
        normal = [self.model.probabilities([vector])[Condition.NORMAL] for vector in vectors if knows_normal]
        seen = [(shot.view, encoding) for shot, encoding in zip(shots, encodings, strict=True) if shot.look is best]
        sightings = [shot.sighting(self.scout) for shot in shots]
        mapped, outlined = lesions_in([sighting.regions for sighting in sightings]), next(iter(probabilities))
        if outlined == Condition.NORMAL and mapped:  # it is what keeps the ear from being read as normal
            outlined = as_known_to(CONDITION_OF[mapped[0]], list(probabilities))
        impression = Impression(
            start_s=round(stay.start_s, 2),
            end_s=round(stay.end_s, 2),
            panel=stay.panel,
            frame_times_s=tuple(round(shot.time_s, 2) for shot in shots),
            probabilities=probabilities,
            findings={name: {finding_class(c): p for c, p in one.items()} for name, one in answers.items()},
            least_normal=min(normal, default=None),
            shows_drum=any(shows_drum(sighting, self.scout.limits) for sighting in sightings),
            mapped=mapped,
            scores=_scores(best.glance, best),
            outline=self._outline(outlined, best, next(iter(seen), None)),
        )
        return impression, in_time_order

    def _encode(self, shot: Shot) -> tuple[Encoding, Floats]:
        """The whole view's encoding, and the frame's vector, which may include a mirrored look at the drum."""
        card, look = self.model.card, shot.look
        whole = (
            look.sighting.encoding if look and self.model is self.scout.model else self.model.encode(shot.view.pixels)
        )
        if not (look and card.second_look):
            return whole, self.model.vector(shot.view.pixels, whole)
        window = around_drum(look.sighting.regions, look.glance.field.circle)
        return whole, self.model.with_second_look(
            whole, look.glance.crop(card.close_up_size or card.size, window).pixels
        )

    def _outline(self, condition: str, look: Look, seen: tuple[View, Encoding] | None) -> Outline | None:
        """`seen` is what the model made of the look, if its sampler took it."""
        if condition == Condition.NORMAL:
            return None
        view, longer_side = seen[0] if seen else look.glance.cut(self.intake), max(look.glance.size)
        if self.model.card.outline == "segmentation" and (lesion := segmented_lesion(condition, view)) is not None:
            return trace(condition, lesion, view, longer_side)
        if (lesion := lesion_map(condition, look.sighting.regions)) is not None:
            return trace(condition, lesion, look.glance.view, longer_side)
        if condition not in self.model.card.classes:
            return None
        support = self.model.support(seen[1] if seen else self.model.encode(view.pixels), condition)
        return None if support is None else trace(condition, (support - np.median(support)).clip(0), view, longer_side)


def _scores(glance: Glance, look: Look | None = None) -> Scores:
    quality = glance.quality
    return Scores(
        sharpness=round(quality.sharpness, 3),
        brightness=round(quality.brightness, 3),
        glare=round(quality.glare, 3),
        drum_seen=round(look.sighting.drum_seen, 3) if look else None,
        coverage=round(look.coverage, 3) if look else None,
    )


def name_of(source: Source) -> str:
    return "<array>" if isinstance(source, np.ndarray) else os.fspath(source)
