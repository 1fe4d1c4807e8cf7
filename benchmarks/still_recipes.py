"""Show that the `livingstone` and `asan` recipes learn, cross-validated by ear on `turkey`.

python -m benchmarks.still_recipes livingstone --minutes 10
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.measure import DATA, header, row
from umbo.cli.terminal import progress
from umbo.io.tables import read_table, write_table
from umbo.research.datasets.cases import read_cases
from umbo.research.training.plan import Plan, Scheme
from umbo.research.training.run import train

FINDINGS = ("tube", "tympanosclerosis")
PRIMARY = {"chronic_otitis_media": "chronic_otitis_media", "acute_otitis_media": "acute_otitis_media", "normal": "none"}


def livingstone_rows(cases):
    return [{"path": case.path, "label": case.label} for case in cases if case.label in ("normal", "tube", "wax")]


def asan_rows(cases):
    """A folder tells one thing of a photo. The rest stays unlabelled, except that a normal ear has no finding."""
    return [
        {"path": case.path, "label": "none" if case.label in FINDINGS else PRIMARY[case.label]}
        | {name: "yes" if case.label == name else "no" if case.label == "normal" else "" for name in FINDINGS}
        for case in cases
        if case.label in (*PRIMARY, *FINDINGS)
    ]


def shown(estimate):
    return f"{estimate.value:.2f} ({estimate.low:.2f}-{estimate.high:.2f})" if estimate else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=("livingstone", "asan"))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "umbo-still-recipes"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    rows = (asan_rows if options.recipe == "asan" else livingstone_rows)(read_cases(DATA / "turkey"))
    write_table(table := options.work / f"{options.recipe}.csv", list(rows[0]), rows)
    plan = Plan(
        data=(table,),
        out=table.with_suffix(".umbo"),
        recipe=options.recipe,
        minutes=options.minutes,
        scheme=Scheme("folds", 5),
        settings=dict(setting.split("=", 1) for setting in options.set),
    )
    started = time.monotonic()
    trained = train(plan, progress)
    results = trained.left_out
    labels = [one.text("label") for one in read_table(plan.report / "predictions.csv", required=["label"]).rows]

    header("Figure", "Measured", "Without learning")
    row("Photos, ear groups", f"{results.n}, {results.method.groups}", "")
    row("Accuracy", shown(results.accuracy), f"{max(map(labels.count, set(labels))) / len(labels):.2f}")
    for name, area in results.auroc.items():
        row(f"AUC, {name}", shown(area), "0.50")
    for name, finding in results.findings.each.items() if results.findings else ():
        row(f"AUC, the finding {name}", shown(finding.auroc["yes"]), "0.50")
    row("Epochs of each fold", ", ".join(map(str, trained.model.card.results["epochs_of_folds"].values())), "")
    row("Minutes taken", f"{(time.monotonic() - started) / 60:.1f} of {options.minutes:g}", "")


if __name__ == "__main__":
    main()
