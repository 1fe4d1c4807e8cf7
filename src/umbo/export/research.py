"""Confirmed, consented cases as a manifest that `train`, `adapt` and `evaluate` take."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from umbo.errors import UmboError
from umbo.export.pictures import field_alone
from umbo.media.encoding import as_jpeg
from umbo.parallel import in_order
from umbo.progress import Progress, silently
from umbo.records import EarRecord, Findings, Stage, Store, Visit
from umbo.records.disk import make_folder
from umbo.records.learning import label_of
from umbo.tables import write_table

_FEATURES = [name for name in Findings.model_fields if name not in ("conditions", "drum_not_seen")]
_COLUMNS = ["path", "label", "patient", "side", "blind", *_FEATURES]


@dataclass(frozen=True, slots=True)
class ResearchExport:
    manifest: Path
    cases: int
    patients: int
    left_out: dict[str, int]
    """How many examined ears, for each reason."""


def export_research(store: Store, folder: Path, progress: Progress = silently) -> ResearchExport:
    """One picture for each ear and visit, into a new folder. Keys are random, and kept nowhere."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UmboError(f'"{folder}" is not empty, and may hold cases whose consent was withdrawn. Name a new folder.')
    left_out: Counter[str] = Counter()
    keys: dict[str | None, str] = defaultdict(_random_key)
    # In the order of the random names, so that neither the rows nor the files' times tell who came first.
    cases = sorted(_cases(store, keys, left_out), key=lambda case: str(case[1]["path"]))
    if not cases:
        reasons = "".join(f" Ears left out, {reason}: {count}." for reason, count in left_out.items())
        raise UmboError(f"There is no confirmed case with recorded consent to export.{reasons}")

    def write(case: tuple[Path, dict[str, object]]) -> None:
        picture, row = case
        (folder / str(row["path"])).write_bytes(as_jpeg(field_alone(picture), 95))

    make_folder(folder)
    make_folder(folder / "pictures")
    with progress("Exporting", len(cases)) as advance:
        for _ in in_order(write, cases):
            advance(1)
    write_table(folder / "manifest.csv", _COLUMNS, (row for _, row in cases))
    return ResearchExport(folder / "manifest.csv", len(cases), len(keys), dict(left_out))


def _cases(
    store: Store, keys: dict[str | None, str], left_out: Counter[str]
) -> Iterator[tuple[Path, dict[str, object]]]:
    for visit in store.visits.each():
        for ear in (ear for ear in visit.ears if ear.examined):
            if reason := unfit_for_research(visit, ear):
                left_out[reason] += 1
            elif ear.capture:
                row = {
                    "path": f"pictures/{_random_key()}.jpg",
                    "label": label_of(ear),
                    "patient": keys[visit.entries.patient_id],
                    "side": ear.side,
                    "blind": ear.blind,
                }
                yield ear.capture.pictures[0], row | ear.findings.model_dump(include=set(_FEATURES))


def unfit_for_research(visit: Visit, ear: EarRecord) -> str | None:
    if not visit.entries.research_consent:
        return "no consent"
    if visit.stage is not Stage.CONFIRMED:
        return "not confirmed"
    if ear.capture is None or not ear.capture.shows_one_ear:
        return "no good picture of one ear"
    return None if label_of(ear) else "no single condition"


def _random_key() -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"k{secrets.token_hex(8)}"
