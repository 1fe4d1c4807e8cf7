"""What a recording must be like before it is measured, whichever device made it."""

import numpy as np

from umbo.arrays import Floats
from umbo.tympanometry.tympanogram import TympanogramError

MOST_POINTS = 100_000
FEWEST_POINTS = 12
_MUST_REACH_DAPA = (-190, 140)
_WIDEST_GAP_DAPA = 60
POSSIBLE_DAPA, POSSIBLE_ML = (-1000, 1000), (-10, 15)
_RAMP_DAPA = 100


def check_possible(pressure_dapa: Floats, admittance_ml: Floats) -> None:
    if pressure_dapa.ndim != 1 or pressure_dapa.shape != admittance_ml.shape:
        raise TympanogramError("a curve needs one admittance for each pressure.")
    if not len(pressure_dapa):
        raise TympanogramError("no row has both a pressure and an admittance.")
    if len(pressure_dapa) > MOST_POINTS:
        raise TympanogramError(f"a curve has at most {MOST_POINTS} points, and this has {len(pressure_dapa)}.")
    for name, values, (low, high), unit in (
        ("pressure", pressure_dapa, POSSIBLE_DAPA, "daPa"),
        ("admittance", admittance_ml, POSSIBLE_ML, "mL"),
    ):
        if len(outside := values[~((values >= low) & (values <= high))]):
            raise TympanogramError(
                f"{outside[0]:g} {unit} is impossible for the {name}. Check the unit, and the order of the columns."
            )
    if len(pressure_dapa) >= FEWEST_POINTS and 0 < np.abs(pressure_dapa).max() < 50:
        raise TympanogramError(
            f"the pressure runs only from {pressure_dapa.min():g} to {pressure_dapa.max():g}. Convert it to daPa."
        )


def fault_of(pressure_dapa: Floats, admittance_ml: Floats) -> str | None:
    """Why the recording is not one whole sweep, if it is not."""
    low, high = pressure_dapa.min(), pressure_dapa.max()
    if len(pressure_dapa) < FEWEST_POINTS:
        return f"The curve has too few points to type: {len(pressure_dapa)}, where {FEWEST_POINTS} are needed."
    if low > _MUST_REACH_DAPA[0] or high < _MUST_REACH_DAPA[1]:
        return (
            f"The sweep covers only {low:g} to {high:g} daPa, as when the seal is lost. "
            "Typing needs about -200 to +150 daPa."
        )
    if (gap := np.diff(np.sort(pressure_dapa)).max()) > _WIDEST_GAP_DAPA:
        return f"The curve has a gap of {gap:g} daPa, which could hide a peak."
    if not admittance_ml.any():
        return "The admittance is zero throughout: the probe was blocked, or nothing was recorded."
    # Rows in no order at all cross far more often than a few sweeps do.
    if 1 < _crossings(pressure_dapa) < len(pressure_dapa) / 10:
        return "The pressure sweeps more than once. Keep one sweep of one ear in a file."
    return None


def without_ramps(pressure_dapa: Floats, admittance_ml: Floats) -> tuple[Floats, Floats]:
    """Some devices also record while they pump up to the start, and while they let the pressure go."""
    first, last = sorted((int(np.argmax(pressure_dapa)), int(np.argmin(pressure_dapa))))
    if _crossings(pressure_dapa) > 1:
        return pressure_dapa, admittance_ml
    start = first if abs(pressure_dapa[0] - pressure_dapa[first]) > _RAMP_DAPA else 0
    end = last + 1 if abs(pressure_dapa[-1] - pressure_dapa[last]) > _RAMP_DAPA else None
    return pressure_dapa[start:end], admittance_ml[start:end]


def _crossings(pressure_dapa: Floats) -> int:
    """How often the pressure goes from one end of its range to the other."""
    from_middle = pressure_dapa - (pressure_dapa.min() + pressure_dapa.max()) / 2
    ends = np.sign(from_middle[np.abs(from_middle) > np.ptp(pressure_dapa) / 4])
    return int(np.count_nonzero(np.diff(ends)))
