"""Each labeller's own answers as a table, for statistics done elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from umbo.study.cases import StudyCase
from umbo.study.labelling.tally import Tally
from umbo.tables import write_table


def write_answers(path: Path, tally: Tally, cases: Sequence[StudyCase]) -> None:
    """A row for each labeller and case."""
    files, names = {case.id: case.name for case in cases}, {one.id: one.name for one in tally.labellers}
    rows = (
        {"file": files[item.id], "labeller": names[labeller], "consensus": item.consensus.standing, **labels}
        for item in tally.items
        for labeller, labels in item.answers.items()
    )
    write_table(path, ("file", "labeller", "consensus", *tally.questions), rows)
