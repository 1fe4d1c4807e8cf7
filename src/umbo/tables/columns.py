"""Other names that people give to the columns that Umbo reads, and names for those that it only copies."""

import re
from collections.abc import Iterable

from umbo.tables.header import column_key

ALIASES = {
    "path": ("file", "filename", "filepath", "image", "image_path", "photo", "video", "clip"),
    "side": ("ear", "laterality"),
    "age": ("patient_age",),
    "tympanogram": ("tymp", "tympanometry", "tympanogram_type", "tymp_type"),
    "label": ("diagnosis", "class", "ground_truth", "condition"),
    "patient": ("patient_id", "subject", "subject_id"),
    "site": ("clinic", "hospital", "centre", "center"),
    "split": ("set", "subset", "partition"),
}
_LIKE_AN_ANSWER = re.compile(r"^(prob[\W_]|predict)", re.IGNORECASE)


def extra_columns(headers: Iterable[str], own: Iterable[str]) -> dict[str, str]:
    """A user's column keeps its header, unless a reader of the results could take it for Umbo's or for another."""
    taken, names = set(map(column_key, own)), {}
    for header in headers:
        name = f"extra_{header}" if _LIKE_AN_ANSWER.search(header) else header
        while column_key(name) in taken:
            name = f"extra_{name}"
        taken.add(column_key(name))
        names[header] = name
    return names
