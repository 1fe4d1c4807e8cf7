"""Open each file once: for its display copy, the model's answer, and what tells its ear from others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from umbo.arrays import Floats, Integers
from umbo.datasets.groups import Signature, group_cases
from umbo.datasets.signature import gather_and_sign
from umbo.errors import UmboError
from umbo.evaluation.overlap import NEAR_COPY_BITS, nearest_training_distance, training_hashes
from umbo.export.burnt_in_text import BurntInTextError
from umbo.media import MediaError
from umbo.model.runtime import on_all_cores
from umbo.progress import Progress, silently
from umbo.reading.reader import Reader
from umbo.reading.verdict import decide
from umbo.records import Store, rows
from umbo.records.disk import reporting
from umbo.records.fields import as_line, new_id, now
from umbo.records.media_files import claim
from umbo.study.cases import ModelAnswer, StudyCase
from umbo.study.importing.display import still_of, write_clip_of
from umbo.study.importing.sources import Candidate
from umbo.study.sets import CaseSet, add_set, load_set


@dataclass(frozen=True, slots=True)
class _Opened:
    candidate: Candidate
    signature: Signature
    likeness: Floats
    model: ModelAnswer
    copies: dict[str, Path]
    """By the field of `StudyCase` that is to name each."""


def import_set(
    store: Store, name: str, candidates: Sequence[Candidate], reader: Reader, work: Path, progress: Progress = silently
) -> CaseSet:
    """All or nothing. `work` is an empty, private folder."""
    opened, left_out = [], []
    see = partial(_open, reader=reader, hashes=training_hashes(reader.model.file), work=work)
    with reporting(), progress("Reading", len(candidates)) as advance:
        for found in on_all_cores(see, candidates):
            if isinstance(found, str):
                left_out.append(found)
            else:
                opened.append(found)
            advance(1)
    if not opened:
        raise UmboError(f"No file could be used. {left_out[0]}")
    ears = group_cases([one.candidate.case for one in opened], [one.signature for one in opened], progress)
    case_set = CaseSet(
        id=new_id(),
        name=as_line(name),
        created_at=now(),
        model=reader.model.file.identity,
        classes=list(reader.model.card.classes),
        left_out=left_out,
    )
    staged = [copy for one in opened for copy in one.copies.values()]
    with (
        progress("Storing", 0),
        store.media.written([(copy, copy.suffix) for copy in staged]) as paths,
        store.database.writing() as connection,
    ):
        stored = dict(zip(staged, paths, strict=True))
        kept = [pair for pair in zip(opened, ears, strict=True) if _may_be_used(connection, store, pair[0].candidate)]
        if not kept:
            raise UmboError("Every case was withdrawn during the import.")
        claim(connection, [stored[copy] for one, _ in kept for copy in one.copies.values()])
        add_set(connection, case_set, [_case(one, case_set.id, ear, stored) for one, ear in kept])
        return load_set(connection, case_set.id)


def _open(candidate: Candidate, *, reader: Reader, hashes: Integers | None, work: Path) -> _Opened | str:
    stem = work / new_id()
    copies = {"picture": stem.with_suffix(".jpg")}
    try:
        gathering, signature = gather_and_sign(candidate.case.path, reader.scout, reader.intake)
        evidence = reader.weigh(gathering).evidence
        copies["picture"].write_bytes(still_of(gathering.best))
        if write_clip_of(candidate.case.path, gathering, stem.with_suffix(".mp4")):
            copies["clip"] = stem.with_suffix(".mp4")
        clearest = next(iter(evidence.impressions), None)
        if clearest and clearest.outline:
            copies["outlined"] = stem.with_suffix(".outlined.jpg")
            copies["outlined"].write_bytes(still_of(gathering.best, clearest.outline))
    except (MediaError, BurntInTextError) as error:
        return as_line(f"{candidate.name}: {error}")
    model = ModelAnswer(
        status=decide(evidence, source=candidate.name).status.value,
        probabilities=clearest.probabilities if clearest else {},
        findings=clearest.findings if clearest else {},
        trained_on=None if hashes is None else nearest_training_distance(gathering, hashes) <= NEAR_COPY_BITS,
    )
    stays = gathering.clearest_first
    sighting = stays[0].looks[0].sighting if stays else reader.scout.sight(gathering.best.view.pixels)
    return _Opened(candidate, signature, sighting.likeness, model, copies)


def _may_be_used(connection: Connection, store: Store, candidate: Candidate) -> bool:
    """Consent can be withdrawn while an import runs."""
    if candidate.capture_id is None:
        return True
    if (visit_id := rows.visit_holding(connection, candidate.capture_id)) is None:
        return False
    visit = rows.load_visit(connection, store.folder, visit_id)
    is_in = any(capture.id == candidate.capture_id and not capture.withdrawn for capture in visit.captures)
    return is_in and visit.entries.research_consent and visit.entries.patient_id == candidate.case.patient


def _case(opened: _Opened, set_id: str, ear: int, stored: dict[Path, Path]) -> StudyCase:
    candidate, case = opened.candidate, opened.candidate.case
    names = {role: stored[copy].name for role, copy in opened.copies.items()}
    return StudyCase(
        id=new_id(),
        set_id=set_id,
        label=case.label and as_line(case.label),
        findings=candidate.findings,
        ear=ear,
        picture=names["picture"],
        clip=names.get("clip"),
        outlined=names.get("outlined"),
        model=opened.model,
        likeness=opened.likeness,
        name=as_line(candidate.name),
        path=str(case.path.absolute()),
        capture_id=candidate.capture_id,
        patient=case.patient,
        site=case.site,
        split=case.split,
        group=case.group,
        cells=candidate.cells,
    )
