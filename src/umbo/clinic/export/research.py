"""Confirmed, consented cases as a manifest that `train`, `adapt` and `evaluate` take."""

import secrets
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from umbo.clinic.export.burnt_in_text import BurntInTextError, without_text
from umbo.clinic.export.pictures import field_alone
from umbo.clinic.people import Actor, Deed, Log
from umbo.clinic.records import EarRecord, Stage, Store, Visit
from umbo.clinic.records.entries import RECORDED_FEATURES
from umbo.clinic.records.errors import reporting
from umbo.clinic.records.visit import label_of
from umbo.core.model.runtime import on_all_cores
from umbo.errors import UmboError
from umbo.io.files import private_folder
from umbo.io.media.encoding import as_jpeg
from umbo.io.tables import write_table
from umbo.language import N_, gettext
from umbo.progress import Progress, silently

_COLUMNS = ["path", "label", "patient", "side", "blind", *RECORDED_FEATURES]
_MANIFEST, _PICTURES, _UNFINISHED = "manifest.csv", "pictures", "umbo-export.partial"
_LEFT_OUT = {
    "no consent": N_("Ears left out, no consent: %(count)d."),
    "not confirmed": N_("Ears left out, not confirmed: %(count)d."),
    "no good picture of one ear": N_("Ears left out, no good picture of one ear: %(count)d."),
    "no single condition": N_("Ears left out, no single condition: %(count)d."),
    "possible text on the picture": N_("Ears left out, possible text on the picture: %(count)d."),
}


@dataclass(frozen=True, slots=True)
class ResearchExport:
    manifest: Path
    cases: int
    patients: int
    left_out: dict[str, int]
    """How many examined ears, for each reason."""

    @property
    def summary(self) -> list[str]:
        exported = gettext("Ears: %(ears)d. Patients: %(patients)d.", ears=self.cases, patients=self.patients)
        return [exported, *_reasons(self.left_out)]


def export_research(
    store: Store, folder: Path, progress: Progress = silently, actor: Actor | None = None
) -> ResearchExport:
    """One picture for each ear and visit, into a new folder, all or nothing. Keys are random, and kept nowhere."""
    if folder.exists() and (not folder.is_dir() or any(path.name != _UNFINISHED for path in folder.iterdir())):
        raise UmboError(
            gettext(
                '"%(folder)s" is not empty, and may hold cases whose consent was withdrawn. Name a new folder.',
                folder=folder,
            )
        )
    left_out: Counter[str] = Counter()
    keys: dict[str | None, str] = defaultdict(_random_key)
    # In the order of the random names, so that neither the rows nor the files' times tell who came first.
    cases = sorted(_cases(store, keys, left_out), key=lambda case: str(case[1]["path"]))
    rows = []
    with reporting(), _staged(folder) as staged:
        with progress(gettext("Exporting"), len(cases)) as advance:
            for (_, row), jpeg in zip(cases, on_all_cores(_copy_of, [picture for picture, _ in cases]), strict=True):
                if jpeg is None:
                    left_out["possible text on the picture"] += 1
                else:
                    (staged / str(row["path"])).write_bytes(jpeg)
                    rows.append(row)
                advance(1)
        if not rows:
            problem = (
                gettext("No case can be exported.")
                if cases
                else gettext("There is no confirmed case with recorded consent to export.")
            )
            raise UmboError(" ".join([problem, *_reasons(left_out)]))
        write_table(staged / _MANIFEST, _COLUMNS, rows)
    exported = {row["patient"] for row in rows}
    patients = sorted(patient for patient, key in keys.items() if patient and key in exported)
    Log(store).add_for_each(Deed.EXPORTED, actor or Actor(), patients, "research.zip")
    return ResearchExport(folder / _MANIFEST, len(rows), len(exported), dict(left_out))


def _reasons(left_out: dict[str, int]) -> list[str]:
    return [gettext(_LEFT_OUT[reason], count=count) for reason, count in left_out.items()]


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """Where the files wait until all are written. What a killed export leaves there, the next one clears."""
    staged, is_new = folder / _UNFINISHED, not folder.exists()
    try:
        if staged.exists():
            shutil.rmtree(staged)
        for needed in (folder, staged, staged / _PICTURES):
            private_folder(needed)
        yield staged
        for name in (_PICTURES, _MANIFEST):
            (staged / name).rename(folder / name)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def _copy_of(picture: Path) -> bytes | None:
    try:
        return as_jpeg(without_text(field_alone(picture)), 95)
    except BurntInTextError:
        return None


def _cases(
    store: Store, keys: dict[str | None, str], left_out: Counter[str]
) -> Iterator[tuple[Path, dict[str, object]]]:
    for visit in store.visits.each():
        for ear in (ear for ear in visit.ears if ear.examined):
            if reason := unfit_for_research(visit, ear):
                left_out[reason] += 1
            elif ear.capture:
                row = {
                    "path": f"{_PICTURES}/{_random_key()}.jpg",
                    "label": label_of(ear),
                    "patient": keys[visit.entries.patient_id],
                    "side": ear.side,
                    "blind": ear.blind,
                }
                yield ear.capture.pictures[0], row | ear.findings.model_dump(include=set(RECORDED_FEATURES))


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
