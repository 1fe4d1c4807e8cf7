"""Give one patient's readings their next steps, which rest on both ears and on the history."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

from umbo.core.pipeline.decision import Status
from umbo.core.pipeline.reading import Reading
from umbo.core.protocol import EarFacts, Facts, NextStep, Plan, Protocol, View, plan_for
from umbo.core.protocol.steps import merged
from umbo.vocabulary import Side

AnyReading = TypeVar("AnyReading", bound=Reading)


def with_next_steps(
    readings: Sequence[AnyReading], stated: Facts, protocol: Protocol | None = None
) -> list[AnyReading]:
    """`stated` is what people have said, with an ear for each reading. Readings of one side are tries at one ear."""
    ears = [_seen(ear, reading, readings) for ear, reading in zip(stated.ears, readings, strict=True)]
    plan = _plan(stated.model_copy(update={"ears": tuple(ears)}).model_dump_json(), protocol)
    shared = {
        "symptoms": stated.symptoms,
        "days": stated.days,
        "red_flags": stated.all_red_flags,
        "patient_step": _patient_step(ears, readings, stated, protocol) if readings[0].patient else None,
    }
    return [
        reading.model_copy(
            update={"next_step": NextStep.of(merged([*plan.history, *own]), plan.protocol), "hearing": ear.screen}
            | shared
        )
        for reading, ear, own in zip(readings, ears, plan.ears, strict=True)
    ]


@lru_cache(maxsize=1024)
def _plan(facts: str, protocol: Protocol | None) -> Plan:
    """In an archive, most ears have the same facts as another."""
    return plan_for(Facts.model_validate_json(facts), protocol)


def _patient_step(
    ears: Sequence[EarFacts], readings: Sequence[Reading], stated: Facts, protocol: Protocol | None
) -> NextStep:
    """A patient with a picture of one side alone has an ear that was not seen."""
    standing = [
        ear.model_copy(update={"suggestion": standing_for(reading, readings).suggestion})
        for ear, reading in zip(ears, readings, strict=True)
    ]
    if None not in (sides := {ear.side for ear in ears}):
        standing += [EarFacts(side=side) for side in Side if side not in sides]
    plan = _plan(stated.model_copy(update={"ears": tuple(standing)}).model_dump_json(), protocol)
    return NextStep.of(plan.steps, plan.protocol)


def standing_for(reading: Reading, readings: Sequence[Reading]) -> Reading:
    """A picture that settled nothing gives way to one of the same ear that did. One that looks abnormal never does."""
    if reading.status is Status.ERROR or not _is_failed(reading):
        return reading
    return next((other for other in _tries(reading, readings) if not _is_failed(other)), reading)


def _seen(ear: EarFacts, reading: Reading, readings: Sequence[Reading]) -> EarFacts:
    tries = _tries(reading, readings)
    failed = len(tries) if all(map(_is_failed, tries)) else 0
    return ear.model_copy(update={"suggestion": reading.suggestion, "failed_tries": failed})


def _tries(reading: Reading, readings: Sequence[Reading]) -> list[Reading]:
    same_ear = [other for other in readings if other.side == reading.side] if reading.side else [reading]
    return [other for other in same_ear if other.status is not Status.ERROR]


def _is_failed(reading: Reading) -> bool:
    return reading.view in (View.UNCERTAIN, View.NOT_SEEN)
