"""What is wrong with a data set: repeated ears, leaks, conflicting labels, confounded sites and unusable files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from umbo.core.pipeline.prediction import Obstacle
from umbo.progress import Progress, silently
from umbo.research.datasets.cases import Case, Split
from umbo.research.datasets.groups import join_ears, match_ears, sign_cases
from umbo.research.datasets.signature import Signature
from umbo.research.datasets.splitting import split_by_group

_SHARES = {Split.TRAIN: 0.7, Split.TEST: 0.2, Split.VALIDATION: 0.1}
_TELLING_GAP = 0.4


@dataclass(frozen=True, slots=True)
class Confound:
    label: str
    site: str
    share: float
    """Of the class's files, those from the site."""
    share_of_others: float
    """The same for all the other classes together."""


def find_confounds(cases: Iterable[Case]) -> list[Confound]:
    """A class with one site, a site with one class, or a site that gives far more of one class than of the rest."""
    counts = Counter((case.label, case.site) for case in cases if case.label and case.site)
    labels = Counter(label for label, _ in counts.elements())
    sites = Counter(site for _, site in counts.elements())
    if len(labels) < 2 or len(sites) < 2:
        return []
    found = []
    for (label, site), count in sorted(counts.items()):
        share, share_of_others = count / labels[label], (sites[site] - count) / (labels.total() - labels[label])
        if count in (labels[label], sites[site]) or share - share_of_others >= _TELLING_GAP:
            found.append(Confound(label, site, share, share_of_others))
    return found


_OVERSIZED_SHARE = 0.2  # a group this large does not fit in the test split
_OVERSIZED_FILES = 20


@dataclass(frozen=True, slots=True, eq=False)
class AuditedFile:
    """A case, and what the audit learned of it."""

    case: Case
    signature: Signature | None
    error: str | None
    """Why the file cannot be opened. It then has neither a signature nor a new split."""
    ear: int
    group: int
    """Joins ears, patients and named groups."""
    new_split: Split | None

    @property
    def obstacle(self) -> Obstacle | None:
        return self.signature.obstacle if self.signature else None


Entries: TypeAlias = tuple[AuditedFile, ...]


@dataclass(frozen=True, slots=True)
class Leak:
    shared: str
    """What stands in several splits: an `ear`, a `patient` or a `group`."""
    entries: Entries


@dataclass(frozen=True, slots=True)
class Audit:
    entries: Entries
    repeated: list[Entries]
    """The ears that have two or more files, those with the most first."""
    leaks: list[Leak]
    conflicts: list[Entries]
    confounds: list[Confound]

    @property
    def has_splits(self) -> bool:
        return _several(entry.case.split for entry in self.entries)

    @property
    def has_sites(self) -> bool:
        return _several(entry.case.site for entry in self.entries)

    @property
    def unlabelled(self) -> list[AuditedFile]:
        return [entry for entry in self.entries if entry.case.label is None]

    @property
    def unreadable(self) -> list[AuditedFile]:
        return [entry for entry in self.entries if entry.error]

    @property
    def poor(self) -> list[AuditedFile]:
        return [entry for entry in self.entries if entry.obstacle]

    @property
    def leaked_tests(self) -> int:
        """How many files of the given test split share an ear, a patient or a group with another split."""
        return len({entry for leak in self.leaks for entry in leak.entries if entry.case.split is Split.TEST})

    @property
    def cautions(self) -> list[str]:
        """Where the new split falls short of a stratified one."""
        found = []
        largest = max(Counter(entry.group for entry in self.entries).values())
        if largest > max(_OVERSIZED_FILES, _OVERSIZED_SHARE * len(self.entries)):
            found.append(
                f"One group holds {largest} of the {len(self.entries)} files, so the new split is uneven. "
                "If that is not one person, check the patient and group columns."
            )
        taught, tested = (
            {entry.case.label for entry in self.entries if entry.new_split is split}
            for split in (Split.TRAIN, Split.TEST)
        )
        if untested := sorted(filter(None, taught - tested)):
            found.append(f"Too few different ears to put any in the new test split: {', '.join(untested)}.")
        return found


def audit_cases(cases: Sequence[Case], *, seed: int = 0, progress: Progress = silently) -> Audit:
    opened = list(sign_cases(cases, progress))
    signatures = [found if isinstance(found, Signature) else None for found in opened]
    errors = [found if isinstance(found, str) else None for found in opened]
    ears = match_ears(signatures, progress)
    groups = join_ears(cases, ears)
    usable = [at for at, signature in enumerate(signatures) if signature]
    parts = split_by_group(
        [cases[at].label for at in usable],
        [groups[at] for at in usable],
        list(_SHARES.values()),
        strata=[[(cases[at].label, cases[at].site)] for at in usable],
        seed=seed,
    )
    splits = {at: list(_SHARES)[part] for at, part in zip(usable, parts, strict=True)}
    entries = tuple(map(AuditedFile, cases, signatures, errors, ears, groups, map(splits.get, range(len(cases)))))
    repeated = sorted(_sharing(entries, lambda entry: entry.ear), key=len, reverse=True)
    conflicts = [ear for ear in repeated if _several(entry.case.label for entry in ear)]
    return Audit(entries, repeated, _leaks(entries), conflicts, find_confounds(cases))


def _leaks(entries: Entries) -> list[Leak]:
    def spanning(key: Callable[[AuditedFile], Hashable | None]) -> list[Entries]:
        return [files for files in _sharing(entries, key) if _several(entry.case.split for entry in files)]

    shared = dict.fromkeys(spanning(lambda entry: entry.ear), "ear")
    for files in spanning(lambda entry: entry.case.person):
        shared.setdefault(files, "patient")
    explained = {files[0].group for files in shared}
    shared |= {files: "group" for files in spanning(lambda entry: entry.group) if files[0].group not in explained}
    return [Leak(what, files) for files, what in shared.items()]


def _sharing(entries: Entries, key: Callable[[AuditedFile], Hashable | None]) -> list[Entries]:
    members = defaultdict(list)
    for entry in entries:
        members[key(entry)].append(entry)
    return [tuple(files) for shared, files in members.items() if shared is not None and len(files) > 1]


def _several(values: Iterable[str | None]) -> bool:
    return len(set(values) - {None}) > 1
