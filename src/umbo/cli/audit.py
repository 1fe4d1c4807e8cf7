"""`umbo audit`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umbo.cli.options import Json, OutFolder
from umbo.cli.terminal import plain, progress, tell
from umbo.files import claim_folder, refuse_if_edited, written_for_editing

if TYPE_CHECKING:
    from umbo.datasets.audit import Audit


def audit(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...",
            help="A folder of class folders, or a table with path and label. Of several, each is a site.",
        ),
    ],
    as_json: Json = False,
    out: OutFolder = None,
    seed: Annotated[int, typer.Option(help="Another number gives another split.")] = 0,
) -> None:
    """Find repeated ears, leaks and conflicting labels in a data set, and split it without leaks."""
    from umbo.datasets.audit import audit_cases
    from umbo.datasets.collection import read_collection
    from umbo.datasets.manifest import other_cells, write_manifest
    from umbo.datasets.report import FINDINGS, MANIFEST, PAGE, findings_of, write_report
    from umbo.datasets.unused import headers_of, name_unused, unused_cells
    from umbo.media.interruption import interruptible

    collection = read_collection(data)
    if out:
        # Whatever can stop the results from being written is found before the long part.
        others = other_cells(collection)
        claim_folder(out, (MANIFEST, PAGE), mark=FINDINGS, inputs=data)
        refuse_if_edited(out / MANIFEST)
    name_unused(headers_of(unused_cells(collection.cases)), tell, out and out / MANIFEST)
    with interruptible():
        result = audit_cases(collection.cases, seed=seed, progress=progress)
    findings = json.dumps(findings_of(result))
    print(findings if as_json else plain("\n".join(_summary(result))))
    for entry in result.unreadable:
        tell(f"{entry.case.path}: {entry.error}")
    if out:
        with written_for_editing(out / MANIFEST):
            (out / FINDINGS).write_text(findings + "\n", encoding="utf-8")
            write_manifest(out / MANIFEST, result, others)
        write_report(out / PAGE, result, collection.sources)
        tell(f"Pictures and findings: {out / PAGE}\nLeak-free split: {out / MANIFEST}")
    elif not as_json:
        tell("Add --out DIR for the pictures and a leak-free split.")
    if result.unreadable:
        raise typer.Exit(1)


def _summary(result: "Audit") -> list[str]:
    leaked = f" (test files affected: {result.leaked_tests})" if result.leaked_tests else ""
    confounds = ", ".join(f"{confound.label} ({confound.site})" for confound in result.confounds)
    figures = {
        "Files": len(result.entries),
        "Unlabelled": len(result.unlabelled),
        "Unreadable": len(result.unreadable),
        "Poor": len(result.poor),
        "Ears in several files": len(result.repeated),
        "Leaks between splits": f"{len(result.leaks)}{leaked}" if result.has_splits else "no splits given",
        "Conflicting labels": len(result.conflicts),
        "Classes tied to a site": confounds or (0 if result.has_sites else "no sites to compare"),
    }
    return [*(f"{name:<24}{figure}" for name, figure in figures.items()), *result.cautions]
