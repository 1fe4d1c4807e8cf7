"""An audit as JSON, and as one self-contained page."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, takewhile, zip_longest
from pathlib import Path

from umbo.datasets.audit import Audit, Entries, Entry
from umbo.datasets.cases import Split
from umbo.media.encoding import data_url
from umbo.pages import write_page

PAGE, MANIFEST, FINDINGS = "audit.html", "manifest.csv", "audit.json"


@dataclass(frozen=True, slots=True)
class Counts:
    """Files by class and by something else."""

    columns: list[str]
    rows: dict[str, Counter[str]]


def findings_of(audit: Audit) -> dict[str, object]:
    return {
        "files": len(audit.entries),
        "groups": [_paths(ear) for ear in audit.repeated],
        "leaks": [_paths(leak.entries) for leak in audit.leaks],
        "conflicts": [_paths(ear) for ear in audit.conflicts],
        "unreadable": [{"path": str(entry.case.path), "reason": entry.error} for entry in audit.unreadable],
        "poor": [{"path": str(entry.case.path), "reason": entry.obstacle} for entry in audit.poor],
        "unlabelled": len(audit.unlabelled),
        "counts": [
            {"label": label, "site": site, "files": count}
            for (label, site), count in Counter((entry.case.label, entry.case.site) for entry in audit.entries).items()
        ],
        "confounded": [asdict(confound) for confound in audit.confounds],
        "cautions": audit.cautions,
    }


def write_report(path: Path, audit: Audit, sources: Sequence[Path]) -> None:
    entries = audit.entries
    one_of_each_ear = {(entry.ear, entry.case.label): entry for entry in entries if entry.signature}.values()
    write_page(
        path,
        "umbo.datasets",
        "audit.html",
        audit=audit,
        sources=sources,
        manifest=MANIFEST,
        findings=FINDINGS,
        tests=sum(entry.case.split is Split.TEST for entry in entries),
        by_site=_counts(entries, lambda entry: entry.case.site or "no site"),
        by_split=_counts(entries, lambda entry: entry.new_split or "left out", order=list(Split)),
        ears=Counter(entry.case.label or "" for entry in one_of_each_ear),
        contrasting=_contrasting,
        picture=data_url,
        name=_namer(entries),
    )


def _paths(entries: Entries) -> list[str]:
    return [str(entry.case.path) for entry in entries]


def _counts(entries: Iterable[Entry], column_of: Callable[[Entry], str], order: Sequence[str] = ()) -> Counts:
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        rows[entry.case.label or ""][column_of(entry)] += 1
    columns = list(dict.fromkeys([*order, *sorted(set(chain(*rows.values())))]))
    return Counts(columns, dict(sorted(rows.items(), key=lambda row: (not row[0], row[0]))))


def _contrasting(entries: Entries) -> list[Entry]:
    """Splits and labels take turns, so that the first few pictures show what is wrong."""
    kinds = defaultdict(list)
    for entry in entries:
        kinds[entry.case.split, entry.case.label].append(entry)
    return [entry for turn in zip_longest(*kinds.values()) for entry in turn if entry]


def _namer(entries: Entries) -> Callable[[Entry], str]:
    """Names a file without the folders that all of them share."""
    levels = zip(*(entry.case.path.parent.parts for entry in entries), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return lambda entry: "/".join(entry.case.path.parts[shared:])
