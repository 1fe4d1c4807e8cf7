"""Synthetic answers. No person gave them."""

import csv
import itertools

import numpy as np

CLASSES = ("none", "effusion", "chronic_otitis_media")
FINDINGS = ("attic_retraction", "myringitis", "otomycosis", "tube")
GROUPS = {"professors": 3, "senior residents": 5, "junior residents": 5}

# (unaided, aided) as steps from the label: 0 is right, and 1 is what the model says when it is wrong.
# Each count is for one group, chosen to add up to those that the Asan paper gives in its text.
_MODEL_RIGHT = {
    (1, 0): (48, 151, 180),
    (1, 1): (13, 13, 34),
    (1, 2): (2, 3, 6),
    (0, 1): (12, 8, 13),
    (0, 0): (210, 300, 242),
}
_MODEL_WRONG = {
    (0, 1): (2, 5, 6),
    (2, 1): (0, 1, 2),
    (0, 0): (10, 13, 7),
    (2, 0): (1, 1, 1),
    (1, 0): (0, 1, 1),
    (1, 1): (2, 4, 8),
}


def with_the_papers_counts():
    """13 readers and 100 cases, of which the model gets 5 wrong."""
    rng, rows = np.random.default_rng(0), []
    for at, (group, size) in enumerate(GROUPS.items()):
        for model, cases, counts in ((0, range(5, 100), _MODEL_RIGHT), (1, range(5), _MODEL_WRONG)):
            steps = rng.permutation([pair for pair, each in counts.items() for _ in range(each[at])])
            for (reader, case), pair in zip(itertools.product(range(size), cases), steps, strict=True):
                for name, step in zip(("unaided", "aided"), pair, strict=True):
                    answer, label, advice = (CLASSES[(case + one) % 3] for one in (step, 0, model))
                    seconds = int(rng.integers(1, 7))
                    rows.append(row(f"{group[0]}{reader}", case, name, answer, label, advice, group, seconds))
    return rows


def at_random(readers=13, cases=100, findings=FINDINGS, seed=0):
    """Readers who differ in skill, on cases that differ in difficulty."""
    rng = np.random.default_rng(seed)
    groups = [group for group, size in GROUPS.items() for _ in range(size)]
    columns = {}
    for name, classes in [("", CLASSES), *((f"{finding}_", ("no", "yes")) for finding in findings)]:
        k, names = len(classes), np.array(classes)
        truth = (rng.random(cases) < 0.2).astype(int) if name else rng.integers(k, size=cases)
        model = (truth + (rng.random(cases) < 0.07)) % k
        errs = rng.random((readers, cases)) < rng.uniform(0.1, 0.9, (readers, 1)) * rng.random(cases) / (1 + bool(name))
        unaided = (truth + errs * rng.integers(1, k, errs.shape)) % k
        aided = np.where(rng.random(errs.shape) < 0.7, model, unaided)
        for role, values in (("answer", np.stack([unaided, aided])), ("label", truth), ("model", model)):
            columns[name + role] = names[np.broadcast_to(values, (2, readers, cases))].ravel().tolist()
    columns["seconds"] = rng.lognormal(1.2, 0.6, 2 * readers * cases).round(1).tolist()
    places = itertools.product(("unaided", "aided"), range(readers), range(cases))
    return [
        {"reader": f"r{reader}", "group": groups[reader % 13], "case": f"c{case}", "round": name}
        | dict(zip(columns, cells, strict=True))
        for (name, reader, case), *cells in zip(places, *columns.values(), strict=True)
    ]


def row(reader, case, in_round, answer, label="wax", model="wax", group="nurses", seconds=3, **findings):
    cells = {"reader": reader, "group": group, "case": case, "round": in_round}
    return cells | {"answer": answer, "label": label, "model": model, "seconds": seconds} | findings


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path
