"""The final labels as a table that `train`, `adapt`, `audit` and `evaluate` take as it is."""

import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from umbo.clinic.records.media_files import MediaFiles
from umbo.core.model.card import DIAGNOSIS
from umbo.errors import UmboError
from umbo.io.tables import write_table
from umbo.research.datasets.cases import Split
from umbo.research.studies.labelling.consensus import CANNOT_BE_JUDGED, ConsensusState, Tally
from umbo.research.studies.projects import Question
from umbo.research.studies.sets import StudyCase
from umbo.vocabulary import DRUM_FEATURES, Condition, spelling_key

OWN_COLUMNS = ("path", "label", "patient", "site", "group", "split", "consensus", "earlier_label")


@dataclass(frozen=True, slots=True)
class Manifest:
    rows: Sequence[Mapping[str, str | None]]
    columns: Sequence[str]
    unvaried: Mapping[str, str]
    """Each finding that has only one answer to learn from, and the column under which `train` passes it over."""

    @property
    def counts(self) -> Counter[str | None]:
        return Counter(row["label"] for row in self.rows)

    @property
    def missing_files(self) -> list[str | None]:
        return [row["path"] for row in self.rows if not os.path.isfile(row["path"] or "")]  # noqa: PTH113

    def train_command(self, question: Question) -> str:
        """With a recipe that learns findings where any varies, and the name of each that `train` does not know."""
        learned = [name for name in question.details if name not in self.unvaried]
        recipe = ["--recipe", "asan"] if learned else []
        own = [word for name in learned if name not in (*Condition, *DRUM_FEATURES) for word in ("--finding", name)]
        return shlex.join(["umbo", "train", "manifest.csv", "--out", "model.umbo", *recipe, *own])

    def write(self, path: Path) -> None:
        if not self.rows:
            raise UmboError("No case has a final label yet. Each needs the answers of at least two labellers.")
        write_table(path, self.columns, self.rows)


def manifest_of(tally: Tally, cases: Sequence[StudyCase], media: MediaFiles) -> Manifest:
    """Paths are in full, since nobody knows where a download is saved."""
    final = {
        item.id: item.consensus
        for item in tally.having(ConsensusState.AGREED, ConsensusState.SETTLED)
        if item.consensus.labels[DIAGNOSIS] != CANNOT_BE_JUDGED
    }
    kept = sorted((case for case in cases if case.id in final), key=lambda case: case.name)
    taught = [final[case.id].labels for case in kept if case.split != Split.TEST]
    given = {name: {labels[name] for labels in taught if name in labels} for name in tally.questions[1:]}
    unvaried = {name: f"{name}_unvaried" for name, values in given.items() if len(values) == 1}
    asked = {name: unvaried.get(name, name) for name in given}
    replaced = set(map(spelling_key, (*OWN_COLUMNS, *asked, *asked.values())))
    others = [
        name for name in dict.fromkeys(n for case in kept for n in case.cells) if spelling_key(name) not in replaced
    ]
    groups = {case.ear: case.group for case in cases if case.group}
    rows = []
    for case in kept:
        state, labels = final[case.id].state, final[case.id].labels
        group = groups.get(case.ear, f"g{case.ear + 1}-{case.set_id[:6]}")
        path = str(original_of(case, media))
        own = (path, labels[DIAGNOSIS], case.patient, case.site, group, case.split, state, case.label)
        rows.append(
            dict(zip(OWN_COLUMNS, own, strict=True))
            | {column: labels.get(name) for name, column in asked.items()}
            | {name: case.cells.get(name) for name in others}
        )
    return Manifest(rows, (*OWN_COLUMNS, *asked.values(), *others), unvaried)


def original_of(case: StudyCase, media: MediaFiles) -> Path:
    """A record's picture moves with the data folder, which may have been restored from another system."""
    return media.path(PureWindowsPath(case.path).name) if case.capture_id else Path(case.path)
