"""The question that labellers are asked, from what the owner ticked and typed."""

import re
from collections.abc import Iterable

from umbo.errors import UmboError
from umbo.model.card import DRUM_FEATURES
from umbo.records.fields import as_line
from umbo.study.labelling.manifest import OWN_COLUMNS
from umbo.study.names import category_key
from umbo.study.question import Question, in_clinical_order
from umbo.tables.blanks import unless_blank
from umbo.tables.columns import ALIASES
from umbo.vocabulary import condition_of, spelling_key

_TAKEN = {
    spelling_key(name)
    for name in (
        "labeller",
        *OWN_COLUMNS,
        *DRUM_FEATURES,
        *ALIASES,
        *(alias for names in ALIASES.values() for alias in names),
    )
}


def names_in(typed: str) -> list[str]:
    return re.split(r"[,;\n\u060c\u3001\uff0c]", typed)


def question_from(diagnoses: Iterable[str], findings: Iterable[str], features: Iterable[str]) -> Question:
    """Refuses a name that would mean something else in the manifest."""
    asked, wanted = _identifiers(findings), set(features)
    if taken := [name for name in asked if spelling_key(name) in _TAKEN]:
        raise UmboError(f'The manifest has another use for a column named "{taken[0]}". Rename that finding.')
    columns: dict[str, str] = {}
    for name in asked:
        if (other := columns.setdefault(spelling_key(name), name)) != name:
            raise UmboError(f'A table cannot tell a column "{other}" from "{name}". Put the difference in words.')
    in_order = tuple(name for name in DRUM_FEATURES if name in wanted)
    return Question(diagnoses=_identifiers(diagnoses), findings=asked, features=in_order, may_pass=True)


def _identifiers(names: Iterable[str]) -> tuple[str, ...]:
    found: dict[str, str] = {}
    for name in filter(None, map(as_line, names)):
        if not unless_blank(name):
            raise UmboError(f'A table reads "{name}" as an empty cell. Labellers can always say "cannot be judged".')
        found.setdefault(category_key(condition_of(name)), condition_of(name))
    return in_clinical_order(set(found.values()))
