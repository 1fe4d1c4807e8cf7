"""Every recipe on the same photos, classes and leak-free split, for the same time.

Each learns from `turkey`, and is scored on its test ears and on `chile`, a source that none has seen.
A finished recipe's row is kept in --work, and a killed one goes on where it was.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.measure import DATA, UMBO, header, row, side_by_side
from benchmarks.still_recipes import shown
from umbo.cli.terminal import progress
from umbo.core.model.model import load_model
from umbo.core.pipeline.predictor import Predictor
from umbo.io.tables import write_table
from umbo.research.datasets.audit import audit_cases
from umbo.research.datasets.cases import Split, read_cases
from umbo.research.evaluation.from_model import evaluation_of_model
from umbo.research.evaluation.results import results_of
from umbo.research.training.cache import remembered
from umbo.research.training.plan import RECIPES

CLASSES = ("normal", "wax", "chronic_otitis_media", "tympanosclerosis")
# One held-out fold for calibration leaves most of the time to learning. An ensemble needs its five.
OPTIONS = {"asan": (), "shaikh": ("--split", "held-out", "--set", "all_classes=true")}
EARS_TIMED = 20


def cases_of(source):
    return [replace(case, split=None) for case in read_cases(DATA / source) if case.label in CLASSES]


def write_split(training, test):
    audit = audit_cases(cases_of("turkey"), progress=progress)
    conflicting = {entry for ear in audit.conflicts for entry in ear}
    for path, is_test in ((training, False), (test, True)):
        rows = [
            {"path": entry.case.path, "label": entry.case.label, "group": entry.group}
            for entry in audit.entries
            if entry not in conflicting and (entry.new_split is Split.TEST) == is_test
        ]
        write_table(path, list(rows[0]), rows)


def measured(name, training, scored_on, minutes):
    out, started = training.with_name(f"{name}-{minutes:g}.umbo"), time.monotonic()
    was_started = out.with_name(f"{out.name}.work").exists()
    options = ("--recipe", name, "--minutes", str(minutes), *OPTIONS.get(name, ("--split", "held-out")))
    subprocess.run([*UMBO, "train", training, "--out", out, *options], check=True, stdout=subprocess.DEVNULL)
    taken = f"{(time.monotonic() - started) / 60:.1f}" + " after resuming" * was_started
    predictor, scores = Predictor(load_model(out)), []
    for cases in scored_on:
        found = results_of(evaluation_of_model(cases, predictor, data="cases", control=False, progress=progress))
        scores += [shown(found.accuracy), shown(found.macro_auroc)]
    [seconds] = side_by_side(
        lambda: [predictor.predict(predictor.select(case.path)) for case in scored_on[0][:EARS_TIMED]], repeats=1
    )
    epochs, size = predictor.model.card.results.get("epochs", "-"), f"{out.stat().st_size / 1e6:.2f} MB"
    return [f"`{name}`", *scores, epochs, taken, size, f"{1000 * seconds / EARS_TIMED:.0f} ms"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="for each recipe")
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=RECIPES)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "umbo-recipes"))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    training, test = options.work / "turkey.csv", options.work / "test.csv"
    if not test.exists():
        write_split(training, test)
    train_cases, scored_on = read_cases(training), [read_cases(test), cases_of("chile")]
    print(f"{len(train_cases)} photos to learn from, {len(scored_on[0])} test photos, {len(scored_on[1])} from chile.")

    scores = ("Accuracy, test ears", "Mean AUC", "Accuracy, `chile`", "Mean AUC")
    header("Recipe", *scores, "Epochs", "Minutes", "Size", "Time per ear")
    [(commonest, _)] = Counter(case.label for case in train_cases).most_common(1)
    floors = [f"{sum(case.label == commonest for case in cases) / len(cases):.2f}" for cases in scored_on]
    row(f"Always {commonest}", floors[0], "0.50", floors[1], "0.50", *"----")
    for name in options.only:
        kept = options.work / f"{name}-{options.minutes:g}.json"
        cells = remembered(kept, lambda name=name: json.dumps(measured(name, training, scored_on, options.minutes)))
        row(*json.loads(cells))


if __name__ == "__main__":
    main()
