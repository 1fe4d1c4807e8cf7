"""The columns of a user's table that a command does not use. It names them, and copies them to its results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from umbo.datasets.cases import COLUMNS, Case
from umbo.tables import Table


def unused_cells(cases: Sequence[Case], used: Callable[[Table], Iterable[str]] = lambda _: ()) -> list[dict[str, str]]:
    """For each case, by header. `used` gives the columns that the command reads besides those of a case."""

    @cache
    def places(table: Table) -> dict[str, int]:
        return table.other_columns([*COLUMNS, *used(table)])

    return [case.row.cells_at(places(case.row.table)) if case.row else {} for case in cases]


def headers_of(cells: Iterable[Mapping[str, str]]) -> list[str]:
    return list(dict.fromkeys(header for row in cells for header in row))


def name_unused(headers: Sequence[str], tell: Callable[[str], None], copied_to: object = None) -> None:
    if headers:
        fate = f", and only copies to {copied_to}" if copied_to else ""
        tell(f"Columns that this command does not use{fate}: " + ", ".join(f'"{one}"' for one in headers) + ".")
