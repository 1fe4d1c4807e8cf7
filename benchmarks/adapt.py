"""Adapt a model that has never seen a camera to 80 of its photos, and test it on other ears.

python -m benchmarks.adapt WORK

WORK is the folder that `umbo train --keep-work` left.
"""

import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, UMBO, header, row, time_and_peak
from umbo.core.model.detector import Detector
from umbo.core.model.model import Model, load_model
from umbo.core.pipeline.predictor import Predictor, classified
from umbo.progress import silently
from umbo.research.adaptation import adapt_to, count_readings, read_samples
from umbo.research.datasets.cases import read_cases

PHOTOS = 80


def split(samples, seed, without=None):
    """Photos from half of each class's ear groups to learn from, and every photo of the other half."""
    rng = np.random.default_rng(seed)
    label_of = {sample.group: sample.label for sample in samples}
    learning = set()
    for label in sorted(set(label_of.values())):
        groups = rng.permutation([group for group, own in label_of.items() if own == label])
        learning.update(groups[: len(groups) // 2].tolist())
    pool = [sample for sample in samples if sample.group in learning and sample.label != without]
    return [pool[at] for at in rng.permutation(len(pool))[:PHOTOS]], [e for e in samples if e.group not in learning]


def figures(model, samples):
    def predicted(sample):
        segments = (classified(sample.prediction.segments[0], model, list(sample.vectors)),)
        return sample.prediction.model_copy(update={"segments": segments}), sample.label

    found = count_readings(list(map(predicted, samples)), model.card.thresholds)
    diseased = max(1, sum(sample.label != "normal" for sample in samples))
    return np.array([found.likeliest_right, found.read, found.read_right, found.diseased_read_as_normal]) / [
        len(samples),
        len(samples),
        max(1, found.read),
        diseased,
    ]


def over_seeds(base, samples, without=None):
    """Seeds x (before, after) x figures. With a class withheld, only that class is tested."""
    results = []
    for seed in range(5):
        learning, testing = split(samples, seed, without)
        adapted = Model(adapt_to(learning, base.file, Counter()).model)
        testing = [sample for sample in testing if without in (None, sample.label)]
        results.append([figures(model, testing) for model in (base, adapted)])
    return np.array(results)


def main(work):
    base, cases = load_model(work / "without-chile.umbo"), read_cases(DATA / "chile")
    samples, set_aside = read_samples(cases, Predictor(base, Detector(base)), silently)
    print(f"{len(samples)} photos in {len({e.group for e in samples})} ear groups; set aside: {dict(set_aside)}")
    header("Mean of five seeds (range)", "Before", "After")
    names = ("Top-1", "`read`", "Right, of those", "Diseased, `read` as normal")
    lines = dict(zip(names, over_seeds(base, samples).transpose(2, 1, 0), strict=True))
    for label in ("wax", "chronic_otitis_media", "tympanosclerosis", "normal"):
        lines[f"Top-1 of `{label}`, when the 80 hold none"] = over_seeds(base, samples, label)[:, :, 0].T
    for name, stages in lines.items():
        row(name, *(f"{seeds.mean():.1%} ({100 * seeds.min():.0f}-{100 * seeds.max():.0f})" for seeds in stages))

    header("`umbo adapt` on", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as scratch:
        for at in np.random.default_rng(0).permutation(len(cases))[:200]:
            (folder := Path(scratch, "data", cases[at].label)).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(cases[at].path, folder / f"{at}.jpg")
        seconds, megabytes = time_and_peak(*UMBO, "adapt", Path(scratch, "data"), "--out", Path(scratch, "own.umbo"))
        row("200 photos", f"{seconds:.1f} s", f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
