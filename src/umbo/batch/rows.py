"""What the commands that take an ear a row have in common."""

from collections.abc import Callable

from umbo.errors import UmboError
from umbo.tables import Row, Table, TableError
from umbo.tympanometry.age import age_columns
from umbo.tympanometry.columns import tympanogram_columns


def unused_columns(table: Table, tell: Callable[[str], None], *also_used: str) -> dict[str, int]:
    """Their places, by header. The user is told of them."""
    used = ["side", *also_used, *age_columns(table), *(column.name for column in tympanogram_columns(table))]
    if unused := table.other_columns(used):
        names = ", ".join(f'"{title}"' for title in unused)
        tell(f"{table.path.name}: columns that Umbo does not use, and only copies to the results: {names}.")
    return unused


def problem_in(row: Row, error: UmboError) -> str:
    return str(error if isinstance(error, TableError) else row.error(str(error)))
