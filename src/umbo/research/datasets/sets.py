"""Labels that stand for a set of conditions."""

from collections.abc import Collection

from umbo.vocabulary import MIDDLE_EAR_FLUID, includes


def classes_under(label: str, classes: Collection[str]) -> tuple[str, ...]:
    members = tuple(sorted(name for name in classes if name != label and includes(label, name)))
    return members if len(members) > 1 and label == MIDDLE_EAR_FLUID else ()
