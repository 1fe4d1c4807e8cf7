"""Read a curve from a table."""

from pathlib import Path

from umbo.core.tympanometry.curve import FEWEST_POINTS, MOST_POINTS, POSSIBLE_DAPA, POSSIBLE_ML, type_curve
from umbo.core.tympanometry.loading import summary_columns
from umbo.core.tympanometry.tympanogram import STANDARD_PROBE_HZ, Cutoffs, Tympanogram, TympanogramError
from umbo.errors import UmboError
from umbo.io.tables import Row, Table, read_table
from umbo.io.tables.header import ALIASES
from umbo.language import gettext
from umbo.vocabulary import Side, side_of, spelling_key

_PRESSURE, _ADMITTANCE = "pressure_dapa", "admittance_ml"
# At 226 Hz, 1 mmho is 1 mL. A millimetre of water is 0.98 daPa, which no cut-off can tell from 1.
_ALIASES = {
    _PRESSURE: ("pressure", "dapa", "pressure_mmh2o", "air_pressure", "air_pressure_dapa"),
    _ADMITTANCE: (
        *(f"{name}_{unit}" for name in ("admittance", "compliance") for unit in ("", "ml", "mmho", "cc", "cm3")),
        *("ml", "mmho"),
    ),
    "side": ALIASES["side"],
    "probe_hz": ("frequency", "frequency_hz", "probe_tone", "probe_tone_hz"),
}


def read_curve(path: Path, source: str, cutoffs: Cutoffs) -> Tympanogram:
    return curve_in(read_points(path), source, cutoffs)


def read_points(path: Path) -> Table:
    return read_table(path, required=[_PRESSURE, _ADMITTANCE], aliases=_ALIASES)


def is_one_sweep(table: Table) -> bool:
    """A list of ears may have a pressure and a compliance too, but then its types or volumes differ by row."""
    others = summary_columns(table)
    if not (others and table.rows):
        return True
    filled = {cells for row in table.rows if any(cells := tuple(map(row.given, others)))}
    return len(table.rows) >= FEWEST_POINTS and len(filled) <= len({_ear(row) for row in table.rows})


def curve_in(table: Table, source: str, cutoffs: Cutoffs) -> Tympanogram:
    if len(table.rows) > MOST_POINTS:
        raise table.error(
            gettext(
                "a curve has at most %(most)s points, and this has %(count)s rows.",
                most=MOST_POINTS,
                count=len(table.rows),
            )
        )
    _check_tone(table)
    side = _stated_side(table)
    points = [
        (row.number_in(_PRESSURE, largest=POSSIBLE_DAPA[1]), row.number_in(_ADMITTANCE, largest=POSSIBLE_ML[1]))
        for row in table.rows
    ]
    whole = [(pressure, ml) for pressure, ml in points if pressure is not None and ml is not None]
    try:
        curve = type_curve([p for p, _ in whole], [ml for _, ml in whole], source=source, cutoffs=cutoffs)
    except TympanogramError as error:
        raise table.error(str(error)) from None
    return curve.model_copy(update={"stated_side": side})


def _ear(row: Row) -> str | None:
    """A device may have its own words for the sides."""
    try:
        return side_of(row.text("side"))
    except UmboError:
        return spelling_key(row.given("side") or "") or None


def _stated_side(table: Table) -> Side | None:
    ears = {_ear(row) for row in table.rows} - {None} if "side" in table.columns else set()
    if len(ears) > 1:
        raise table.error(gettext("the table holds more than one ear. Keep one sweep of one ear in a file."))
    return next((side for side in Side if side in ears), None)


def _check_tone(table: Table) -> None:
    for row in table.rows if "probe_hz" in table.columns else ():
        if (tone := row.text("probe_hz")) and not tone.startswith((str(STANDARD_PROBE_HZ), "220")):
            raise row.error(
                gettext('the probe tone is "%(tone)s", and only 226 Hz curves are typed. Enter it as text.', tone=tone)
            )
