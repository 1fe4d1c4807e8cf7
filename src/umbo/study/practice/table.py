"""A class's progress as a table."""

from collections.abc import Iterable
from pathlib import Path

from umbo.study.practice.standing import Stage, Standing
from umbo.tables import write_table

_COLUMNS = ("trainee", "first_test", *(f"{part}_{what}" for part in Stage for what in ("right", "asked")), "change")


def write_progress(path: Path, class_: Iterable[Standing]) -> None:
    write_table(path, _COLUMNS, map(_row, class_))


def _row(standing: Standing) -> dict[str, object]:
    results = standing.results
    row: dict[str, object] = {
        "trainee": standing.trainee.name,
        "first_test": standing.form_of(Stage.BEFORE) if standing.test_length else None,
        "change": results.change and round(results.change, 4),
    }
    for part, found in zip(Stage, results.scores(), strict=True):
        if found.asked:
            row |= {f"{part}_right": found.right, f"{part}_asked": found.asked}
    return row
