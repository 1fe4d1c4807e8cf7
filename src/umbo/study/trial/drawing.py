"""Draw a stratified sample of cases that the model has not met, with no ear or patient in it twice."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from umbo.datasets.cases import Split
from umbo.errors import UmboError
from umbo.model.card import DRUM_FEATURES
from umbo.study.cases import StudyCase
from umbo.study.question import in_clinical_order
from umbo.vocabulary import YES, right_answer, title_of

USUAL_SIZE = 100  # as in the Asan study


@dataclass(frozen=True, slots=True)
class Pool:
    ears: dict[str, list[list[StudyCase]]]
    """For each diagnosis, the ears that may be drawn, each with its pictures."""
    left_out: dict[str, int]
    """How many cases, for each reason."""
    is_checked: bool
    """False when the model's file does not tell what it was trained on."""

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(ears) for name, ears in self.ears.items()}

    def even_quotas(self, total: int = USUAL_SIZE) -> dict[str, int]:
        """As nearly equal as the rarer diagnoses allow."""
        quotas, sizes = dict.fromkeys(self.ears, 0), self.sizes
        for _ in range(min(total, sum(sizes.values()))):
            quotas[min((name for name in quotas if quotas[name] < sizes[name]), key=quotas.__getitem__)] += 1
        return quotas


def reference_of(case: StudyCase, classes: list[str]) -> str:
    """In the model's terms, so that readers and model answer the same question."""
    return right_answer(case.label or "", classes)


def pool_of(cases: Sequence[StudyCase], classes: list[str]) -> Pool:
    by_ear = defaultdict(list)
    for case in sorted(cases, key=lambda case: (case.name, case.ear)):  # a seed then holds for another import too
        by_ear[case.ear].append(case)
    commonness = Counter(reference_of(case, classes) for case in cases)
    left_out: Counter[str] = Counter()
    ears = defaultdict(list)
    for together in by_ear.values():
        labelled = [case for case in together if case.label]
        labels = {reference_of(case, classes) for case in labelled}
        left_out["no label"] += len(together) - len(labelled)
        if any(map(_was_learned, together)):
            left_out["the model was trained on this ear or patient"] += len(labelled)
        elif len(labels) > 1 and not any(case.patient or case.group for case in together):
            left_out["one ear has conflicting labels"] += len(labelled)
        elif labels:
            rarest = min(labels, key=lambda name: (commonness[name], name))
            ears[rarest].append([case for case in labelled if reference_of(case, classes) == rarest])
            left_out["a further picture of one ear or patient"] += len(labelled) - 1
    is_checked = all(case.model.trained_on is not None for case in cases)
    return Pool({name: ears[name] for name in in_clinical_order(set(ears))}, dict(+left_out), is_checked)


def draw(pool: Pool, quotas: Mapping[str, int], seed: int) -> list[StudyCase]:
    """That many of each diagnosis, in random order."""
    for name, count in quotas.items():
        if not 0 <= count <= (most := pool.sizes.get(name, 0)):
            raise UmboError(f"From 0 to {most} cases of {title_of(name)} can be drawn, and not {count}.")
    rng = random.Random(seed)
    drawn = [
        case
        for name, ears in pool.ears.items()
        for case in _in_proportion([rng.choice(pictures) for pictures in ears], quotas.get(name, 0), rng)
    ]
    rng.shuffle(drawn)
    return drawn


def _in_proportion(cases: list[StudyCase], count: int, rng: random.Random) -> list[StudyCase]:
    """A systematic sample: each case is as likely as any other, and each mix of findings keeps its share."""
    rng.shuffle(cases)
    cases.sort(
        key=lambda case: sorted(n for n, value in case.findings.items() if value == YES and n not in DRUM_FEATURES)
    )
    start = rng.randrange(len(cases))
    return [cases[(start + step * len(cases)) // count] for step in range(count)]


def _was_learned(case: StudyCase) -> bool:
    """Where the model does not tell, the table's own split is believed."""
    return case.split in (Split.TRAIN, Split.VALIDATION) if case.model.trained_on is None else case.model.trained_on
