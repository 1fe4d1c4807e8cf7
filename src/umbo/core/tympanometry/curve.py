"""Check, measure and type a raw 226 Hz curve, whichever device made it."""

import json
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from umbo.arrays import Floats
from umbo.core.tympanometry.tympanogram import SURVEY, Curve, Cutoffs, Tympanogram, TympanogramError
from umbo.language import N_, gettext, speaking
from umbo.language.catalogue import ENGLISH

MOST_POINTS = 100_000
FEWEST_POINTS = 12
_MUST_REACH_DAPA = (-190, 140)
_WIDEST_GAP_DAPA = 60
POSSIBLE_DAPA, POSSIBLE_ML = (-1000, 1000), (-10, 15)
_RAMP_DAPA = 100


STEP_DAPA = 2.0
TAIL_DAPA = 200
"""The drum is stiff at this pressure, so the admittance there is the canal's alone."""
_FINE_DAPA, _COARSE_DAPA = 6, 20
_LOW_PEAK_ML, _RIPPLE_DAPA = 0.5, 40
_FLOOR_ML = 0.02  # keeps logarithms and ratios from magnifying what no device resolves


WEIGHTS = Path(__file__).with_name("legibility.json")


_LEAST_CANAL_ML = 0.08  # a curve that comes lower has had the canal subtracted
_USUAL_CANAL_ML = 1.2
_FULL_SWEEP_DAPA = -270
_ILLEGIBLE = N_(
    "The trace is too noisy, or drifts as a leak does, so it cannot be typed. Reseat the probe and repeat it."
)
_STEEPEST_FLAT_ML = 0.35
_SLOPING = N_("The trace slopes steadily without a peak, as a leak does. Reseat the probe and repeat it.")
_COMPENSATED = N_("The device has subtracted the canal, so its volume is unknown.")


@dataclass(frozen=True, slots=True)
class Shape:
    peak_pressure_dapa: float
    peak_compliance_ml: float
    width_dapa: float | None
    ecv_ml: float
    turns: bool
    """False when the highest point is the sweep's negative end."""
    steepens: bool
    """Most of the rise is in the last third of the sweep, as on a peak's flank and unlike a leak's steady slope."""
    signs: Floats


class SweepKind(StrEnum):
    PEAKED = "peaked"
    FLAT = "flat"
    ILLEGIBLE = "illegible"


@dataclass(frozen=True, slots=True)
class Legibility:
    """A linear classifier of sweeps. Several of its rows can stand for one kind."""

    kinds: tuple[SweepKind, ...]
    weights: Floats
    biases: Floats

    def kind_of(self, signs: Floats) -> SweepKind:
        scores = self.weights @ signs + self.biases
        odds = np.exp(scores - scores.max()).tolist()
        return max(
            SweepKind, key=lambda kind: sum(odd for odd, own in zip(odds, self.kinds, strict=True) if own is kind)
        )


def type_curve(
    pressure_dapa: ArrayLike,
    admittance_ml: ArrayLike,
    *,
    source: str = "curve",
    cutoffs: Cutoffs = SURVEY,
    legibility: Legibility | None = None,
) -> Tympanogram:
    """One sweep, in either direction and at any spacing. A curve that cannot be typed reports no numbers."""
    pressures, admittances = np.asarray(pressure_dapa, float), np.asarray(admittance_ml, float)
    check_possible(pressures, admittances)
    pressures, admittances = without_ramps(pressures, admittances)
    untyped = Tympanogram(source=source, cutoffs=cutoffs, curve=_kept(pressures, admittances))
    with speaking(ENGLISH.code):  # as every remark is
        fault = fault_of(pressures, admittances)
    if fault:
        return untyped.model_copy(update={"remark": fault})

    compensated = admittances.min() < _LEAST_CANAL_ML
    shape = measure(pressures, admittances + _USUAL_CANAL_ML if compensated else admittances)
    kind = (legibility or fitted_legibility()).kind_of(shape.signs)
    if kind is SweepKind.ILLEGIBLE:
        return untyped.model_copy(update={"remark": _ILLEGIBLE})

    compliance = round(shape.peak_compliance_ml, 3)
    if not shape.turns and compliance > _STEEPEST_FLAT_ML:
        if not shape.steepens:
            return untyped.model_copy(update={"remark": _SLOPING})
        kind = SweepKind.PEAKED
    has_peak = kind is SweepKind.PEAKED and (shape.turns or shape.steepens) and compliance >= cutoffs.flat_ml
    pressure = float(round(shape.peak_pressure_dapa)) if has_peak else None
    remarks = [_COMPENSATED] if compensated else []
    if has_peak and not shape.turns:
        remarks.append(
            N_("The trace still rises where the sweep ends, so the true peak may be higher and more negative.")
        )
    if not has_peak and pressures.min() > _FULL_SWEEP_DAPA:
        remarks.append(
            N_("The sweep stops at %(low)g daPa, so a peak below that would be missed.") % {"low": pressures.min()}
        )
    return untyped.model_copy(
        update={
            "type": cutoffs.type_of(pressure, compliance),
            "peak_pressure_dapa": pressure,
            "peak_compliance_ml": compliance if has_peak or compliance < cutoffs.flat_ml else None,
            "width_dapa": float(round(shape.width_dapa)) if has_peak and shape.width_dapa else None,
            "ecv_ml": None if compensated else round(shape.ecv_ml, 2),
            "remark": " ".join(remarks) or None,
        }
    )


@cache
def fitted_legibility() -> Legibility:
    rows = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return Legibility(
        tuple(SweepKind(row["kind"]) for row in rows),
        np.array([row["weights"] for row in rows]),
        np.array([row["bias"] for row in rows]),
    )


def check_possible(pressure_dapa: Floats, admittance_ml: Floats) -> None:
    if pressure_dapa.ndim != 1 or pressure_dapa.shape != admittance_ml.shape:
        raise TympanogramError(gettext("a curve needs one admittance for each pressure."))
    if not len(pressure_dapa):
        raise TympanogramError(gettext("no row has both a pressure and an admittance."))
    if len(pressure_dapa) > MOST_POINTS:
        raise TympanogramError(
            gettext(
                "a curve has at most %(most)s points, and this has %(count)s.",
                most=MOST_POINTS,
                count=len(pressure_dapa),
            )
        )
    for name, values, (low, high), unit in (
        (gettext("pressure"), pressure_dapa, POSSIBLE_DAPA, "daPa"),
        (gettext("admittance"), admittance_ml, POSSIBLE_ML, "mL"),
    ):
        if len(outside := values[~((values >= low) & (values <= high))]):
            raise TympanogramError(
                gettext(
                    "%(value)g %(unit)s is impossible for the %(quantity)s. "
                    "Check the unit, and the order of the columns.",
                    value=outside[0],
                    unit=unit,
                    quantity=name,
                )
            )
    if len(pressure_dapa) >= FEWEST_POINTS and 0 < np.abs(pressure_dapa).max() < 50:
        raise TympanogramError(
            gettext(
                "the pressure runs only from %(low)g to %(high)g. Convert it to daPa.",
                low=pressure_dapa.min(),
                high=pressure_dapa.max(),
            )
        )


def fault_of(pressure_dapa: Floats, admittance_ml: Floats) -> str | None:
    """Why the recording is not one whole sweep, if it is not."""
    low, high = pressure_dapa.min(), pressure_dapa.max()
    if len(pressure_dapa) < FEWEST_POINTS:
        return gettext(
            "The curve has too few points to type: %(count)s, where %(fewest)s are needed.",
            count=len(pressure_dapa),
            fewest=FEWEST_POINTS,
        )
    if low > _MUST_REACH_DAPA[0] or high < _MUST_REACH_DAPA[1]:
        return gettext(
            "The sweep covers only %(low)g to %(high)g daPa, as when the seal is lost. "
            "Typing needs about -200 to +150 daPa.",
            low=low,
            high=high,
        )
    if (gap := np.diff(np.sort(pressure_dapa)).max()) > _WIDEST_GAP_DAPA:
        return gettext("The curve has a gap of %(gap)g daPa, which could hide a peak.", gap=gap)
    if not admittance_ml.any():
        return gettext("The admittance is zero throughout: the probe was blocked, or nothing was recorded.")
    # Rows in no order at all cross far more often than a few sweeps do.
    if 1 < _crossings(pressure_dapa) < len(pressure_dapa) / 10:
        return gettext("The pressure sweeps more than once. Keep one sweep of one ear in a file.")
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


def measure(pressure_dapa: Floats, admittance_ml: Floats) -> Shape:
    """The points may come in any order."""
    grid, even = _evenly(pressure_dapa, admittance_ml)
    fine, coarse = _smoothed(even, _FINE_DAPA), _smoothed(even, _COARSE_DAPA)
    ecv_ml = float(even[-1])
    # The top is sought on a smoothed curve, so that a spike cannot take it, and read from the points themselves.
    rough_top = int(np.argmax(fine))
    distance = np.abs(pressure_dapa - grid[rough_top])
    near = distance <= max(2 * _FINE_DAPA, distance.min())
    top_ml = float(admittance_ml[near].max())
    height = top_ml - ecv_ml
    if height < _LOW_PEAK_ML:  # ripple must not lift a shallow peak into the normal range
        height = max(0.0, float(fine[rough_top] - even[grid >= grid[-1] - _RIPPLE_DAPA].max()))
    return Shape(
        peak_pressure_dapa=float(np.median(pressure_dapa[near & (admittance_ml == top_ml)])),
        peak_compliance_ml=height,
        width_dapa=_width(grid, even, rough_top, (ecv_ml + top_ml) / 2),
        ecv_ml=ecv_ml,
        turns=rough_top > 0,
        steepens=bool(fine[len(fine) // 3] - ecv_ml < height / 2),
        signs=_signs(grid, even, fine, coarse),
    )


def _evenly(pressure_dapa: Floats, admittance_ml: Floats) -> tuple[Floats, Floats]:
    """The curve at even steps, up to the tail."""
    pressures, place = np.unique(pressure_dapa, return_inverse=True)
    means = np.bincount(place, admittance_ml) / np.bincount(place)
    grid = np.arange(min(TAIL_DAPA, pressures[-1]), pressures[0], -STEP_DAPA)[::-1]
    return grid, np.interp(grid, pressures, means)


@cache
def _kernel(sigma_dapa: float) -> Floats:
    reach = round(3 * sigma_dapa / STEP_DAPA)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) * STEP_DAPA / sigma_dapa) ** 2)
    return weights / weights.sum()


def _smoothed(values: Floats, sigma_dapa: float) -> Floats:
    kernel = _kernel(sigma_dapa)
    ends = np.ones(len(kernel) // 2)
    return np.convolve(np.concatenate([ends * values[0], values, ends * values[-1]]), kernel, "valid")


def _width(grid: Floats, even: Floats, top: int, half_ml: float) -> float | None:
    """None when a flank does not come down to half the height within the sweep."""
    below = np.flatnonzero(even < half_ml)
    left, right = below[below < top], below[below > top]
    if even[top] < half_ml or not (len(left) and len(right)):
        return None
    start = np.interp(half_ml, even[[left[-1], left[-1] + 1]], grid[[left[-1], left[-1] + 1]])
    end = np.interp(half_ml, even[[right[0], right[0] - 1]], grid[[right[0], right[0] - 1]])
    return float(end - start)


def _signs(grid: Floats, even: Floats, fine: Floats, coarse: Floats) -> Floats:
    """Heights in mL on a log scale, then the same as shares of the curve's span, then where its tops are."""
    span = np.ptp(fine)
    heights = [even.min(), even[-1], span]
    for curve in (fine, coarse):
        top = int(np.argmax(curve))
        left, right = curve[: top + 1], curve[top:]
        heights += [
            curve[top] - curve[0],
            curve[top] - curve[-1],
            curve[top] - left.min(),
            curve[top] - right.min(),
            curve[-1] - right.min(),
            # How far the flanks run the wrong way, which a clean peak's never do.
            np.maximum(-np.diff(left), 0).sum(),
            np.maximum(np.diff(right), 0).sum(),
        ]
    # The bulge above the straight line between the ends, which a steady drift lacks.
    bulge = coarse - np.linspace(coarse[0], coarse[-1], len(coarse))
    heights += [bulge.max(), -bulge.min(), np.median(np.abs(fine - coarse)) * 5, np.abs(np.diff(fine)).max() * 5]
    amounts = np.maximum(heights, 0)
    places = grid[[np.argmax(fine), np.argmax(coarse), np.argmax(bulge)]].clip(-300, TAIL_DAPA) / 100
    return np.concatenate(
        [np.log(amounts + _FLOOR_ML), (amounts[3:] / (span + _FLOOR_ML)).clip(0, 2), places, abs(places)]
    )


def _kept(pressures: Floats, admittances: Floats) -> Curve:
    order = np.lexsort((admittances, pressures))
    return Curve(pressure_dapa=pressures[order].tolist(), admittance_ml=admittances[order].tolist())
