"""Which cases must stay on one side of a split: those of one ear, one patient or one named group."""

from collections.abc import Iterator, Sequence

from scipy.cluster.hierarchy import DisjointSet

from umbo.datasets.cases import Case
from umbo.datasets.matching import join_equal, match_ears, numbered
from umbo.datasets.signature import Signature, signature_of, signature_of_file
from umbo.media import MediaError
from umbo.model.model import load_model
from umbo.model.runtime import on_all_cores
from umbo.model.scout import Scout
from umbo.progress import Progress, counted, silently

__all__ = [
    "Signature",
    "find_groups",
    "group_cases",
    "join_ears",
    "same_ears",
    "sign_cases",
    "signature_of",
    "signature_of_file",
]


def find_groups(cases: Sequence[Case], progress: Progress = silently) -> list[int]:
    """A group's number for each case, from 0. An unreadable file is joined only by its patient or named group."""
    return join_ears(cases, same_ears(cases, progress))


def same_ears(cases: Sequence[Case], progress: Progress = silently) -> list[int]:
    """An ear's number for each case, from the pixels alone."""
    signatures = [found if isinstance(found, Signature) else None for found in sign_cases(cases, progress)]
    return match_ears(signatures, progress)


def group_cases(
    cases: Sequence[Case], signatures: Sequence[Signature | None], progress: Progress = silently
) -> list[int]:
    """`find_groups` for a caller that has opened the files already. An unreadable file's signature is None."""
    return join_ears(cases, match_ears(signatures, progress))


def join_ears(cases: Sequence[Case], ears: Sequence[int]) -> list[int]:
    groups = DisjointSet(range(len(cases)))
    join_equal(groups, ears)
    join_equal(groups, (case.person for case in cases))
    join_equal(groups, (case.group for case in cases))
    return numbered(groups)


def sign_cases(cases: Sequence[Case], progress: Progress = silently) -> Iterator[Signature | str]:
    """Each file's signature, or why it cannot be opened."""
    scout = Scout(load_model())

    def sign(case: Case) -> Signature | str:
        try:
            return signature_of_file(case.path, scout)
        except MediaError as error:
            return str(error)

    return counted(on_all_cores(sign, cases), progress, "Opening files", len(cases))
