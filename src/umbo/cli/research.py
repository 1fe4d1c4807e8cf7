"""`umbo audit`, `evaluate`, `adapt` and `study`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umbo.cli.terminal import Json, ModelPath, OutFolder, OutModel, console, plain, progress, tell
from umbo.errors import UsageError
from umbo.io.files import claim_folder, refuse_if_edited, written_for_editing

if TYPE_CHECKING:
    from umbo.research.datasets.audit import Audit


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
    from umbo.io.media.frame import interruptible
    from umbo.research.datasets.audit import audit_cases
    from umbo.research.datasets.cases import headers_of, name_unused, read_collection, unused_cells
    from umbo.research.datasets.report import (
        FINDINGS,
        MANIFEST,
        PAGE,
        findings_of,
        other_cells,
        write_manifest,
        write_report,
    )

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


def evaluate(
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="Class folders, or a table with path and label.")
    ] = None,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Score any model's table of label, and predicted or prob_<condition>."),
    ] = None,
    model: ModelPath = None,
    compare: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A second model file or, with --predictions, a second table."),
    ] = None,
    as_json: Json = False,
    out: OutFolder = None,
    control: Annotated[bool, typer.Option(help="Also score the model with the centre of the view blanked.")] = True,
    draws: Annotated[int, typer.Option(min=100, max=20_000, help="Bootstrap draws.")] = 2000,
    seed: Annotated[int, typer.Option(min=0, help="The bootstrap's seed.")] = 0,
) -> None:
    """Measure a model on labelled ears, with intervals. --out writes the full report."""
    if data and predictions:
        raise UsageError("Give DATA or --predictions, not both.")
    if predictions and model:
        raise UsageError("--model does not go with --predictions: the table already holds a model's answers.")

    from umbo.core.model.model import load_model
    from umbo.core.pipeline.predictor import Predictor
    from umbo.io.media.frame import interruptible
    from umbo.research.datasets.cases import name_unused, read_cases
    from umbo.research.evaluation.output import PREDICTIONS, REPORT, prepare
    from umbo.research.evaluation.run import evaluate_cases, evaluate_predictions
    from umbo.research.evaluation.wording import caveats, summary_of

    if predictions:
        results = evaluate_predictions(predictions, compare=compare, out=out, draws=draws, seed=seed)
    elif data:
        cases = read_cases(data)
        if out:
            prepare(out, data)
        with interruptible():
            results = evaluate_cases(
                cases,
                Predictor(load_model(model)),
                name=data.resolve().name,
                compare=load_model(compare) if compare else None,
                control=control,
                out=out,
                draws=draws,
                seed=seed,
                progress=progress,
            )
    else:
        raise UsageError("Give labelled DATA for a model to read, or --predictions TABLE.")

    print(results.to_json() if as_json else plain(summary_of(results)), flush=True)
    for caveat in caveats(results) if as_json else ():
        tell(caveat.text)
    name_unused(results.unused_columns, tell, out and out / PREDICTIONS)
    unopened = results.unreadable if data else []
    for case, reason in unopened:
        tell(f"{case}: {reason}")
    if out or not as_json:
        tell(f"Report: {out / REPORT}" if out else "Add --out DIR for the full report.")
    if unopened:
        raise typer.Exit(1)


if TYPE_CHECKING:
    from umbo.research.adaptation import AdaptationResults


def adapt(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A folder of class folders, or a table with labels.")],
    out: OutModel,
    model: ModelPath = None,
    as_json: Json = False,
) -> None:
    """Fit a model to your own camera and confirmed cases."""
    from umbo.core.model.model import BUNDLED, load_model
    from umbo.core.pipeline.predictor import Predictor
    from umbo.research.adaptation import adapt as fit
    from umbo.research.datasets.cases import headers_of, name_unused, read_cases, unused_cells

    if out.resolve() == (model or BUNDLED).resolve():
        raise UsageError("--out would overwrite the model that it starts from, and leave no way back. Name a new file.")
    cases = read_cases(data)
    unused = headers_of(unused_cells(cases))
    name_unused(unused, tell)
    adaptation = fit(cases, Predictor(load_model(model)), progress)
    adaptation.model.save(out)
    outcome = adaptation.outcome
    if as_json:
        said = {"overlap": outcome.overlap, "warnings": outcome.warnings, "unused_columns": unused}
        print(json.dumps(outcome.model_dump() | said | {"model": adaptation.model.identity}))
    else:
        print(plain("\n".join([*_lines(outcome), f"Wrote {out}. Use it with --model."])))


def _lines(outcome: "AdaptationResults") -> list[str]:
    return [
        f"{outcome.cases} cases of {outcome.ears} ears: " + ", ".join(f"{c} {n}" for c, n in outcome.counts.items()),
        *(f"Set aside, {reason}: {count}" for reason, count in outcome.set_aside.items()),
        *(f"New class: {label}" for label in outcome.new_classes),
        "",
        *(_comparison(outcome) if outcome.tested else ()),
        *dict.fromkeys([outcome.overlap, *outcome.warnings]),
    ]


def _comparison(outcome: "AdaptationResults") -> list[str]:
    def share(part: int, whole: int) -> str:
        return f"{part / whole:.0%}" if whole else "-"

    scores = (outcome.before, outcome.after)
    table = {
        "": ["Before", "After"],
        "Likeliest answer is right": [share(s.likeliest_right, outcome.tested) for s in scores],
        "Read": [share(s.read, outcome.tested) for s in scores],
        "Right, of those read": [share(s.read_right, s.read) for s in scores],
        "Diseased ears read as normal": [str(s.diseased_read_as_normal) for s in scores],
    }
    rows = [f"{name:<30}{before:>7}{after:>7}" for name, (before, after) in table.items()]
    return [*rows, "\nAfter is cross-validated by ear."]


if TYPE_CHECKING:
    from umbo.research.studies.report.results import StudyResults

study = typer.Typer(no_args_is_help=True, help="Reader studies: what the model does for those who use it.")


@study.command()
def report(
    answers: Annotated[
        Path,
        typer.Argument(metavar="ANSWERS", help="A table of reader, group, case, round, answer, label, model, seconds."),
    ],
    as_json: Json = False,
    out: OutFolder = None,
    draws: Annotated[int, typer.Option(min=100, max=20_000, help="Bootstrap draws.")] = 2000,
    seed: Annotated[int, typer.Option(min=0, help="The bootstrap's seed.")] = 0,
) -> None:
    """Compare readers' unaided and aided answers. --out writes the full report, as HTML and CSV."""
    from umbo.research.datasets.cases import name_unused
    from umbo.research.studies.report.run import OTHER_COLUMNS, REPORT, report_study

    results = report_study(answers, out=out, draws=draws, seed=seed)
    if as_json:
        print(results.to_json(), flush=True)
    else:
        _print_summary(results)
    for note in results.notes:
        tell(note)
    name_unused(results.unused_columns, tell, out and out / OTHER_COLUMNS)
    if out or not as_json:
        tell(f"Report: {out / REPORT}" if out else "Add --out DIR for the full report.")


def _print_summary(results: "StudyResults") -> None:
    from rich.table import Column, Table

    from umbo.research.studies.report.run import HEADS, accuracy_rows, heading_of, sentences_of

    table = Table(*(Column(head, overflow="fold") for head in HEADS), box=None, pad_edge=False)
    for row in accuracy_rows(results):
        table.add_row(*map(plain, row))
    heading = plain(f"{results.study}: {heading_of(results)}, with 95% intervals over images")
    for block in (heading, "", table, "", *sentences_of(results)):
        console().print(block, soft_wrap=isinstance(block, str))
