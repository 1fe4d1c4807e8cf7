"""The core of a reader study's report as one would script it: pandas, a NumPy bootstrap and statsmodels.

It does less than Umbo: no interval over readers, no figures by class, and no checks of the table.
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
import statsmodels.api as sm


def metrics(rows, answer, label):
    """Six macro metrics with their intervals over cases."""
    classes = sorted(rows[label].unique())
    has, called = (np.column_stack([rows[column] == name for name in classes]) for column in (label, answer))
    cells = pd.DataFrame(np.hstack([has & called, has & ~called, ~has & called, ~has & ~called]))
    by_case = cells.groupby(rows.case.to_numpy()).sum().to_numpy(float)
    picks = np.random.default_rng(0).multinomial(len(by_case), np.full(len(by_case), 1 / len(by_case)), 2000)
    tp, fn, fp, tn = np.hsplit(picks @ by_case, 4)
    rates = [2 * tp / (2 * tp + fp + fn), tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn)]
    samples = [tp.sum(axis=1) / (tp + fn).sum(axis=1), *(rate.mean(axis=1) for rate in rates)]
    return np.nanquantile(samples, [0.025, 0.975], axis=1)


def gee_p(rows, right, side):
    design = sm.add_constant(side.to_numpy(float))
    return sm.GEE(right[rows.index].to_numpy(float), design, rows.case, family=sm.families.Binomial()).fit().pvalues[1]


def main(path):
    frame = pd.read_csv(path)
    groups = [frame, *(rows for _, rows in frame.groupby("group"))]
    for prefix in [column.removesuffix("answer") for column in frame if column.endswith("answer")]:
        answer, label, model = (prefix + role for role in ("answer", "label", "model"))
        right = frame[answer] == frame[label]
        print(metrics(frame.drop_duplicates("case"), model, label))
        for rows in groups:
            print([metrics(own, answer, label) for _, own in rows.groupby("round")])
            print(gee_p(rows, right, rows["round"] == "aided"))
        for _, in_round in frame.groupby("round"):
            for pair in combinations(in_round.group.unique(), 2):
                rows = in_round[in_round.group.isin(pair)]
                print(gee_p(rows, right, rows.group == pair[0]))
        wide = frame.pivot(index=["reader", "case", label, model], columns="round", values=answer).reset_index()
        disagreed = wide.unaided != wide[model]
        print(disagreed.sum(), (disagreed & (wide.aided == wide[model])).sum())
        print(pd.crosstab(wide.unaided == wide[label], wide.aided == wide[label]))
    print(frame.groupby(["group", "round"]).seconds.quantile([0.25, 0.5, 0.75]))


if __name__ == "__main__":
    main(sys.argv[1])
