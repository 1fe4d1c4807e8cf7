"""Conditions and sides: their identifiers, their names for people, and how people spell them."""

import re
import unicodedata
from collections.abc import Collection
from enum import StrEnum

from umbo.errors import UmboError


class Condition(StrEnum):
    NORMAL = "normal"
    WAX = "wax"
    ACUTE_OTITIS_MEDIA = "acute_otitis_media"
    EFFUSION = "effusion"
    CHRONIC_OTITIS_MEDIA = "chronic_otitis_media"
    PERFORATION = "perforation"
    TYMPANOSCLEROSIS = "tympanosclerosis"
    TUBE = "tube"
    OTITIS_EXTERNA = "otitis_externa"
    RETRACTION = "retraction"
    ATTIC_RETRACTION = "attic_retraction"
    CHOLESTEATOMA = "cholesteatoma"
    MYRINGITIS = "myringitis"
    OTOMYCOSIS = "otomycosis"
    FOREIGN_BODY = "foreign_body"


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


HARMLESS = (Condition.NORMAL, Condition.WAX, Condition.TYMPANOSCLEROSIS)
SERIOUS = (
    Condition.ACUTE_OTITIS_MEDIA,
    Condition.CHRONIC_OTITIS_MEDIA,
    Condition.PERFORATION,
    Condition.CHOLESTEATOMA,
)
"""What a harmless answer must never hide."""

YES, NO = "yes", "no"
NO_AOM = "no_aom"
"""The class of Shaikh et al. for every ear without acute otitis media, diseased or not."""
MIDDLE_EAR_FLUID = "middle_ear_fluid"
"""Effusion or acute otitis media."""
DIAGNOSES = frozenset({*(condition.value for condition in Condition), NO_AOM, MIDDLE_EAR_FLUID})

_HOLES = (Condition.PERFORATION, Condition.CHRONIC_OTITIS_MEDIA)
_FLUIDS = (Condition.EFFUSION, Condition.ACUTE_OTITIS_MEDIA)

_TITLES: dict[str, str] = {
    NO_AOM: "no acute otitis media",
    MIDDLE_EAR_FLUID: "middle-ear fluid",
    "air_fluid_level": "air-fluid level",
    Condition.CHRONIC_OTITIS_MEDIA: "perforation or chronic otitis media",
    Condition.TUBE: "ventilation tube",
}

_SYNONYMS: dict[Condition, str] = {
    Condition.NORMAL: "healthy, normal drum, normal ear, normal eardrum, normal tympanic membrane, no effusion",
    Condition.WAX: "earwax, earwax plug, wax plug, cerumen, cerumen impaction, impacted cerumen, impacted wax",
    Condition.ACUTE_OTITIS_MEDIA: "aom",
    Condition.EFFUSION: "ome, otitis media with effusion, serous otitis media, middle ear effusion, glue ear",
    Condition.CHRONIC_OTITIS_MEDIA: (
        "com, csom, chronic suppurative otitis media, perforation or chronic otitis media"
    ),
    Condition.PERFORATION: "perforated, tm perforation, tympanic membrane perforation",
    Condition.TYMPANOSCLEROSIS: "myringosclerosis, tympanoskleros",
    Condition.TUBE: "tubes, grommet, ventilation tube, ear ventilation tube, tympanostomy tube",
    Condition.OTITIS_EXTERNA: "external otitis, acute otitis externa, swimmer's ear",
    Condition.RETRACTION: "retracted",
    Condition.MYRINGITIS: "bullous myringitis",
    Condition.FOREIGN_BODY: "foreign object, foreign object ear",
}

_ANSWERS = {
    **dict.fromkeys((YES, "y", "true", "present", "positive", "1", "1.0", "1,0"), YES),
    **dict.fromkeys((NO, "n", "false", "absent", "negative", "0", "0.0", "0,0"), NO),
}

_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-"))

_SIDES = {
    **dict.fromkeys(("left", "l", "lt", "leftear"), Side.LEFT),
    **dict.fromkeys(("right", "r", "rt", "rightear"), Side.RIGHT),
}


def plain_characters(text: str) -> str:
    """With full-width digits and signs, and the minus signs of word processors, as a keyboard types them."""
    return unicodedata.normalize("NFKC", text).translate(_DASHES)


def spelling_key(text: str) -> str:
    """What is left of a name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def identifier_key(text: str) -> str:
    """A spreadsheet turns 007 into 7, and pandas turns 7 into 7.0."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return whole[1].lstrip("0") or "0" if (whole := re.fullmatch(r"(\d+)(?:[.,]0)?", text)) else text


_CONDITIONS = {
    spelling_key(spelling): condition.value
    for condition in Condition
    for spelling in (condition.value, *_SYNONYMS.get(condition, condition.value).split(","))
}


def condition_of(label: str) -> str:
    """The identifier for a label as people write it. An unknown label is the user's own class.

    >>> condition_of("Earwax plug"), condition_of("No AOM")
    ('wax', 'no_aom')
    """
    return _CONDITIONS.get(spelling_key(label)) or _class_name(label)


def _class_name(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().casefold())


def title_of(condition: str) -> str:
    """A condition's name in running text."""
    return _TITLES.get(condition, condition.replace("_", " "))


def includes(broad: str, label: str) -> bool:
    """Whether every ear with the label belongs under `broad`. A picture cannot show how old a hole is."""
    if broad == NO_AOM:
        return label not in (Condition.ACUTE_OTITIS_MEDIA, MIDDLE_EAR_FLUID)
    if broad == MIDDLE_EAR_FLUID and label in _FLUIDS:
        return True
    return broad == label or (broad in _HOLES and label in _HOLES)


def agrees(answer: str, label: str) -> bool:
    """The rule by which everything is scored: an answer is right when it includes the label, or the label it.

    An answer that Umbo does not know may mean anything, so it agrees only with itself.

    >>> agrees("chronic_otitis_media", "perforation"), agrees("effusion", "middle_ear_fluid"), agrees("wax", "normal")
    (True, True, False)
    """
    return includes(answer, label) or (answer in DIAGNOSES and includes(label, answer))


def as_known_to(condition: str, classes: Collection[str]) -> str:
    """A condition under the name that these classes have for it."""
    same = (name for name in classes if includes(name, condition) and includes(condition, name))
    return condition if condition in classes else next(same, condition)


def right_answer(label: str, classes: Collection[str]) -> str:
    """The label in the terms of these classes, where that does not change which of them agree with it."""
    broader = [name for name in classes if includes(name, label)]
    return broader[0] if len(broader) == 1 and sum(includes(broader[0], name) for name in classes) == 1 else label


def finding_class(text: str) -> str:
    """One spelling for a finding's or a drum feature's answer."""
    name = _class_name(text).removesuffix(".")
    return _ANSWERS.get(name, name)


def side_of(text: str) -> Side:
    try:
        return _SIDES[spelling_key(text)]
    except KeyError:
        raise UmboError(f'"{text}" is not a side. Write left or right.') from None


def percent(probability: float) -> str:
    """A probability for people. A model is never certain, so it never shows as 0% or 100%."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"
