"""What a reading says in words. Advice never says deeper or closer."""

from collections.abc import Sequence

from umbo.core.pipeline.reading import SegmentSummary, Status
from umbo.core.pipeline.segments import Obstacle
from umbo.vocabulary import NO_AOM, Condition, as_known_to, title_of

_STOP = "Stop on pain or struggling."

ADVICE = {
    Obstacle.NOT_AN_EAR: "No ear canal is in view.",
    Obstacle.DARK: "The picture is too dark. Turn the light up, check that the tip is clear, and take it again.",
    Obstacle.GLARE: "The picture is too bright. Turn the light down or change the angle, and take it again.",
    Obstacle.BLURRED: (
        f"The picture is blurred. Wipe the lens, brace your hand against the head, and take it again. {_STOP}"
    ),
    Obstacle.TOO_BRIEF: (
        f"The ear is in view too briefly. Brace your hand against the head and hold still for two seconds. {_STOP}"
    ),
    Obstacle.REJECTED: (
        "This model's quality filter rejects the picture. "
        f"Wipe the lens, change the angle, brace your hand against the head, and take it again. {_STOP}"
    ),
}
DRUM_NOT_SEEN = f"Too little of the drum is in view to call it normal. Change the angle and try again. {_STOP}"
BESIDE_THE_DRUM = "This looks like wax or a crust, but it is no plug: the drum is in view beside it."
NOT_SURE = "No single diagnosis is safe."
FRAMES_DISAGREE = "Most frames look normal, but at least one does not."

_LOOKS: dict[str, str] = {
    Condition.NORMAL: "The drum looks normal. This describes the picture, not hearing or symptoms.",
    Condition.WAX: "Wax blocks the view. The drum behind it has not been examined.",
    Condition.ACUTE_OTITIS_MEDIA: (
        "The drum looks like acute otitis media. Check that it bulges: redness alone is not enough."
    ),
    Condition.EFFUSION: "There seems to be fluid behind the drum, without acute infection.",
    Condition.CHRONIC_OTITIS_MEDIA: (
        "This looks like a perforation or chronic otitis media. A picture cannot show how old a hole is."
    ),
    Condition.TYMPANOSCLEROSIS: "The drum seems to have a white plaque.",
    Condition.TUBE: "A ventilation tube seems to be in place.",
    Condition.OTITIS_EXTERNA: "The canal looks inflamed.",
    NO_AOM: "This does not look like acute otitis media. The ear may still have an effusion or another disease.",
    "none": "This looks like none of the model's diagnoses. That does not make the ear normal.",
}
# In the order of what it is worst to miss; a reading names the first few that its model lacks.
_WORTH_NAMING = (
    Condition.CHOLESTEATOMA,
    Condition.RETRACTION,
    Condition.PERFORATION,
    Condition.ACUTE_OTITIS_MEDIA,
    Condition.EFFUSION,
    Condition.FOREIGN_BODY,
    Condition.OTITIS_EXTERNA,
)


def read(diagnosis: str, also_likely: Sequence[str]) -> str:
    keyframes = _LOOKS.get(diagnosis, f"This looks like {title_of(diagnosis)}.")
    return f"{keyframes} {also_possible(also_likely)}".rstrip()


def also_possible(conditions: Sequence[str]) -> str:
    return f"Also possible: {_listed(conditions)}." if conditions else ""


def remaining(candidates: Sequence[str], looks_abnormal: bool | None) -> str:
    opening = "The ear looks abnormal. " if looks_abnormal else ""
    hidden = " Whatever lies behind wax has not been examined." if candidates[0] == Condition.WAX else ""
    return f"{opening}Still possible: {_listed(candidates)}.{hidden}"


def never_read(condition: str) -> str:
    return f"This most resembles {title_of(condition)}, which the model cannot tell reliably."


def may_hide(harmless: str, serious: Sequence[str]) -> str:
    return f"The likeliest answer is {title_of(harmless)}, but something serious stays likely: {_listed(serious)}."


def contradicted(signs: Sequence[str]) -> str:
    return f"The likeliest answer is normal, but that does not fit {' or '.join(signs)}."


def with_findings(reason: str, found: Sequence[str]) -> str:
    return f"{reason} The model also finds: {_listed(found)}." if found else reason


def stays_agree(stays: Sequence[SegmentSummary]) -> str:
    if any(segment.panel for segment in stays):
        return "The picture shows several ears. Each was read on its own, and they agree."
    return (
        f"The clip enters an ear {len(stays)} times and may show both ears. Each was read on its own, and they agree."
    )


def stays_differ(stays: Sequence[SegmentSummary], dropped: int) -> str:
    each = "; ".join(
        f"{_place(segment)} {'' if segment.status is Status.READ else 'perhaps '}{title_of(segment.likeliest)}"
        for segment in stays
    )
    if any(segment.panel for segment in stays):
        return (
            f"The picture shows several ears, so it is not read as one. From the top left: {each}. "
            f"{'Another is too poor to read. ' if dropped else ''}"
            "Crop it to one ear, or save each in a file of its own."
        )
    return (
        f"The clip enters an ear {len(stays) + dropped} times and may show both ears, so it is not read as one: "
        f"{each}. Record each ear in a clip of its own."
    )


def _place(segment: SegmentSummary) -> str:
    return f"({segment.panel})" if segment.panel else f"{_clock(segment.start_s)}-{_clock(segment.end_s)}"


def not_assessed(classes: Sequence[str]) -> str:
    lacking = [c for c in _WORTH_NAMING if as_known_to(c, list(classes)) not in classes][:4]
    return f"Not assessed: {', '.join([*map(title_of, lacking), 'hearing'])}, and whatever the model was not taught."


def _listed(conditions: Sequence[str]) -> str:
    return "; ".join(map(title_of, conditions))


def _clock(seconds: float) -> str:
    return f"{round(seconds) // 60}:{round(seconds) % 60:02}"
