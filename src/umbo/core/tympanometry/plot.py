"""A tympanogram's curve and canal volume, against the normal ranges for the age."""

from threading import Lock

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from umbo.core.tympanometry.age import age_in_words
from umbo.core.tympanometry.meaning import (
    HIGHEST_NORMAL_DAPA,
    YOUNGEST_MONTHS,
    Meaning,
    Pattern,
    interpret,
    peak_range,
    volume_range,
)
from umbo.core.tympanometry.tympanogram import STANDARD_PROBE_HZ, Tympanogram
from umbo.io.pages.figures import ACCENT, CAUTION, GOOD, INK, LINE, MUTED, as_png, new_figure
from umbo.language import format_number, gettext

_DRAWING = Lock()  # Matplotlib's settings are global


def plot_png(tympanogram: Tympanogram, age_months: float | None = None) -> bytes:
    with _DRAWING:
        return as_png(plot_tympanogram(tympanogram, age_months))


def plot_tympanogram(tympanogram: Tympanogram, age_months: float | None = None) -> Figure:
    """For `umbo.io.pages.figures.as_svg` or `as_png`. An entry has no curve, so only its numbers are marked."""
    meaning = interpret(tympanogram, age_months)
    too_young = age_months is not None and age_months < YOUNGEST_MONTHS
    figure, axes = new_figure(6.0, 3.9)
    if not too_young and tympanogram.probe_hz == STANDARD_PROBE_HZ:
        _draw_normal_peaks(axes, meaning, age_months)
        if meaning.ecv_ml is not None:
            _draw_volume(axes.inset_axes((1.07, 0, 0.04, 1)), meaning.ecv_ml, age_months)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower left", ncols=2, frameon=False, fontsize=8.5)
    _draw_trace(axes, tympanogram, meaning)
    name, numbers = meaning.name[0].upper() + meaning.name[1:], ", ".join(meaning.numbers)
    age = gettext("age unknown") if age_months is None else gettext("age %(age)s", age=age_in_words(age_months))
    axes.set_title(f"{name}, {age}", loc="left", pad=20, fontsize=12, fontweight="bold", color=INK)
    below = gettext("Under six months, a 226 Hz trace is not used.") if too_young else numbers
    axes.annotate(below, (0, 1), (0, 7), "axes fraction", "offset points", fontsize=9, color=MUTED)
    return figure


def _draw_normal_peaks(axes: Axes, meaning: Meaning, age_months: float | None) -> None:
    cutoffs = meaning.cutoffs
    type_a = _box((cutoffs.negative_dapa, HIGHEST_NORMAL_DAPA), (cutoffs.shallow_ml, cutoffs.tall_ml))
    type_a.set(
        facecolor=(GOOD, 0.06),
        edgecolor=GOOD,
        linestyle="--",
        label=gettext("Normal peak, %(cutoffs)s cut-offs", cutoffs=cutoffs.name),
    )
    axes.add_patch(type_a)
    if usual := peak_range(age_months):
        middle = _box(usual.pressure_dapa, usual.compliance_ml)
        middle.set(facecolor=(GOOD, 0.2), label=gettext("5th-95th centile at %(ages)s", ages=gettext(usual.ages)))
        axes.add_patch(middle)


def _box(across: tuple[float, float], up: tuple[float, float]) -> Rectangle:
    return Rectangle((across[0], up[0]), across[1] - across[0], up[1] - up[0], linewidth=0.8)


def _draw_trace(axes: Axes, tympanogram: Tympanogram, meaning: Meaning) -> None:
    pressures, heights = [-400.0, 200.0], [0.0, 1.6]
    colour = MUTED if meaning.pattern is Pattern.UNUSABLE else ACCENT
    if curve := tympanogram.curve:
        above = np.array(curve.admittance_ml) - (meaning.ecv_ml or curve.admittance_ml[-1])
        axes.plot(curve.pressure_dapa, above, color=colour, linewidth=1.8)
        pressures += [curve.pressure_dapa[0], curve.pressure_dapa[-1]]
        heights += [above.min(), above.max()]
    if meaning.peak_pressure_dapa is not None and meaning.peak_compliance_ml is not None:
        axes.plot(meaning.peak_pressure_dapa, meaning.peak_compliance_ml, "o", color=colour, markersize=5)
        pressures.append(meaning.peak_pressure_dapa)
        heights.append(meaning.peak_compliance_ml)
    axes.yaxis.set_major_formatter(lambda ml, _: format_number(round(ml, 2) + 0))
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.set(xlim=(min(pressures) - 10, max(pressures) + 10), ylim=(min(heights) - 0.1, max(heights) * 1.1))
    axes.set(xlabel=gettext("Pressure (daPa)"), ylabel=gettext("Admittance without the canal (mL)"))


def _draw_volume(gauge: Axes, ecv_ml: float, age_months: float | None) -> None:
    limits, top = volume_range(age_months), max(3.0, ecv_ml * 1.1)
    for low, high, colour, word in (
        (0, limits.small_ml, LINE, gettext("small")),
        (limits.small_ml, limits.normal_ml, (GOOD, 0.25), gettext("normal")),
        (limits.normal_ml, limits.large_ml, (CAUTION, 0.25), gettext("unclear")),
        (limits.large_ml, top, LINE, gettext("large")),
    ):
        gauge.axhspan(low, high, facecolor=colour)
        gauge.text(1.3, (low + high) / 2, word, va="center", fontsize=8, color=MUTED)
    gauge.plot(0.5, ecv_ml, "o", color=ACCENT, markersize=6, clip_on=False)
    gauge.set(xlim=(0, 1), ylim=(0, top), xticks=[], yticks=range(int(top) + 1))
    gauge.tick_params(colors=MUTED, labelsize=8, length=2, pad=1)
    gauge.spines[:].set_visible(False)
    gauge.set_title(gettext("ECV (mL)"), loc="left", fontsize=9, color=INK)
