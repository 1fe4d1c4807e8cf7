"""What a fold's exported model makes of the files that it left out, read from the cache."""

from collections.abc import Iterator, Sequence

from pydantic import TypeAdapter

from umbo.arrays import Floats
from umbo.evaluation.overlap import distance_to, training_hashes
from umbo.media import Frame
from umbo.model.card import Value
from umbo.model.file import ModelFile
from umbo.model.model import Model
from umbo.model.runtime import on_all_cores
from umbo.model.scout import Scout
from umbo.reading.gathering import Gathering, Obstacle, Stay
from umbo.reading.glance import Glance, Look
from umbo.reading.reader import Reader
from umbo.training.inputs.cache import Entry


class Opinion(Value):
    """Before calibration. A file that is too poor to read has no logits."""

    obstacle: Obstacle | None
    logits: dict[str, list[float]]
    each_frame: list[list[float]]
    """The diagnosis's logits."""
    ear_signs: tuple[float, float, float] | None = None
    """From a model with an ear check of its own."""
    training_distance: int | None = None


OPINIONS = TypeAdapter(list[Opinion])


def opinions_of(file: ModelFile, entries: Sequence[Entry]) -> Iterator[Opinion]:
    model, hashes = Model(file), training_hashes(file)
    reader = Reader(model, Scout(model) if file.card.scouting else None)

    def opinion(entry: Entry) -> Opinion:
        obstacle, signs = entry.facts.obstacle, None
        vectors: tuple[Floats, ...] = ()
        if looks := _looks(entry, reader.scout):
            signs = looks[0].sighting.signs if file.card.scouting else None
            vectors = reader.weigh(Gathering((Stay(looks),), looks[0].glance)).vectors
        elif obstacle in (None, Obstacle.NOT_AN_EAR) and (views := entry.pictures("view")):
            obstacle = obstacle or (Obstacle.REJECTED if model.rejects(views) else None)
            vectors = tuple(map(model.vector, views))
        return Opinion(
            obstacle=obstacle,
            logits={name: _plain(logits) for name, logits in model.all_logits(vectors).items()} if vectors else {},
            each_frame=[_plain(model.logits([vector])) for vector in vectors],
            ear_signs=signs,
            training_distance=None if hashes is None else distance_to(hashes, entry.pictures("thumbnail")[0]),
        )

    return on_all_cores(opinion, entries)


def _looks(entry: Entry, scout: Scout) -> tuple[Look, ...]:
    """Empty unless the cache holds whole frames."""
    glances = (Glance.at(Frame.from_rgb(pixels, at)) for at, pixels in enumerate(entry.pictures("frame")))
    return tuple(Look(glance, scout.sight(glance.view.pixels)) for glance in glances if not glance.quality.fault)


def _plain(logits: Floats) -> list[float]:
    return logits.astype(float).tolist()
