"""A tympanogram as a clinician types it. What is ambiguous is refused, never guessed."""

import re

from umbo.tympanometry.cutoffs import SCHOOLS, SURVEY, Cutoffs, TraceType
from umbo.tympanometry.notation import Notation, Number, Quantity, read_notation, tidied
from umbo.tympanometry.tympanogram import STANDARD_PROBE_HZ, Tympanogram, TympanogramError

LONGEST_ENTRY = 300
POSSIBLE = {
    Quantity.PRESSURE: (-600, 400, "daPa"),
    Quantity.COMPLIANCE: (0, 10, "mL"),
    Quantity.WIDTH: (5, 800, "daPa"),
    Quantity.ECV: (0, 10, "mL"),
}
_PROBE = re.compile(r"(?<![\d.])(1[, ]000|\d+) ?(k?)hz\b")
_HIGH_PROBES_HZ = (630, 660, 678, 800, 1000)
_PEAKLESS = (TraceType.B, TraceType.OPEN)

_Values = dict[Quantity, float]


def parse_entry(text: str, cutoffs: Cutoffs = SURVEY) -> Tympanogram:
    """
    >>> parse_entry("flat 2,4 ml").summary
    'Type B, ECV 2.4 mL'
    """
    if len(text) > LONGEST_ENTRY:
        raise TympanogramError(f"The tympanogram is longer than {LONGEST_ENTRY} characters. Enter type and numbers.")
    if re.search("[\ud800-\udfff]", text):  # how Python hands over bytes that are not in the terminal's encoding
        raise TympanogramError("The tympanogram holds bytes that are not text. Type it again.")
    try:
        return _parsed(text, cutoffs)
    except TympanogramError as error:
        raise TympanogramError(f'Tympanogram "{text}": {error}') from None


def _parsed(text: str, cutoffs: Cutoffs) -> Tympanogram:
    if not (tidy := tidied(text)):
        raise TympanogramError("the entry is empty.")
    if (probe_hz := _probe_hz(tidy)) != STANDARD_PROBE_HZ:
        stored = f"A {probe_hz} Hz trace is stored as entered. The 226 Hz rules do not type it, so judge it yourself."
        return Tympanogram(source=text, probe_hz=probe_hz, cutoffs=cutoffs, remark=stored)
    notation = read_notation(_PROBE.sub(";", tidy))
    letter = _letter(notation)
    values = _values(notation.numbers, letter)
    kind, remark = _type(notation, letter, values, cutoffs)
    if kind not in (None, *_PEAKLESS) and values.get(Quantity.ECV) == 0:
        raise TympanogramError("a peak is impossible with an ear-canal volume of 0. Check it, or leave it out.")
    return Tympanogram(
        source=text,
        type=kind,
        peak_pressure_dapa=values.get(Quantity.PRESSURE),
        peak_compliance_ml=values.get(Quantity.COMPLIANCE),
        width_dapa=values.get(Quantity.WIDTH),
        ecv_ml=values.get(Quantity.ECV),
        volume_in_words=next(iter(notation.volumes), None),
        cutoffs=cutoffs,
        remark=remark,
    )


def _probe_hz(tidy: str) -> int:
    tones = {int(re.sub("[, ]", "", digits)) * (1000 if kilo else 1) for digits, kilo in _PROBE.findall(tidy)}
    if len(tones) > 1:
        raise TympanogramError("it names two probe tones. Enter one trace.")
    if tones <= {220, STANDARD_PROBE_HZ}:
        return STANDARD_PROBE_HZ
    if (tone := tones.pop()) not in _HIGH_PROBES_HZ:
        raise TympanogramError(f"{tone} Hz is no probe tone. The usual ones are 226 and 1000 Hz.")
    return tone


def _letter(notation: Notation) -> TraceType | None:
    if len(notation.volumes) > 1:
        raise TympanogramError(f"it calls the volume both {' and '.join(sorted(notation.volumes))}.")
    if notation.types == set(_PEAKLESS):
        return TraceType.OPEN
    if len(notation.types) > 1:
        raise TympanogramError(f"it names more than one type: {' and '.join(sorted(notation.types))}. Enter one.")
    return next(iter(notation.types), None)


def _values(numbers: tuple[Number, ...], letter: TraceType | None) -> _Values:
    named = {number.quantity for number in numbers}
    values: _Values = {}
    for number in numbers:
        quantity = number.quantity or _implied(number, letter, named)
        low, high, unit = POSSIBLE[quantity]
        if number.unit and (number.unit == "dapa") != (unit == "daPa"):
            raise TympanogramError(f"the {quantity} is measured in {unit}, and {number.text} has another unit.")
        if not low <= number.value <= high:
            raise TympanogramError(
                f"{number.text} {unit} is impossible for the {quantity}, which lies between {low} and {high} {unit}."
            )
        if values.setdefault(quantity, number.value) != number.value:
            raise TympanogramError(f"it gives the {quantity} twice: {values[quantity]:g} and {number.text}.")
    return values


def _implied(number: Number, letter: TraceType | None, named: set[Quantity | None]) -> Quantity:
    """What a number without a name must be."""
    signed_whole = re.fullmatch(r"[+-]\d+", number.text) is not None
    if number.unit == "dapa" or (number.unit is None and signed_whole):
        return Quantity.PRESSURE
    if number.unit is None and number.text.isdigit() and (letter not in _PEAKLESS or number.value > 9):
        raise TympanogramError(f"{number.text} has no name or unit. Write it like -20 daPa, or ECV 1.0 mL.")
    if Quantity.ECV in named or (number.unit == "mmho" and letter not in _PEAKLESS):
        return Quantity.COMPLIANCE
    if letter in _PEAKLESS or Quantity.COMPLIANCE in named:
        return Quantity.ECV
    raise TympanogramError(
        f"{number.text} is ambiguous: it could be the canal's volume or the peak's compliance. "
        f'Write "ECV {number.text}" or "compliance {number.text}".'
    )


def _type(
    notation: Notation, letter: TraceType | None, values: _Values, cutoffs: Cutoffs
) -> tuple[TraceType | None, str | None]:
    """The type, and a remark."""
    if notation.failures:
        failure = min(notation.failures)
        if letter not in (None, TraceType.OPEN):
            raise TympanogramError(f"it gives type {letter}, but also says: {failure.lower()}. Enter one or the other.")
        return letter, f"{failure}." if letter else f"{failure}, so there is no trace to type."
    fitting = _fitting(values, cutoffs)
    if letter is None:
        if len(fitting) > 1:
            lacking = [q for q in (Quantity.PRESSURE, Quantity.COMPLIANCE) if q not in values]
            raise TympanogramError(f"the type cannot be told. Add its letter, or the {' and the '.join(lacking)}.")
        return fitting.pop(), None
    shape = TraceType.B if letter is TraceType.OPEN else letter
    if shape in fitting or (shape is TraceType.B and values.get(Quantity.COMPLIANCE, 1) <= SURVEY.shallow_ml):
        return letter, None
    numbers_say = f"type {' or '.join(sorted(fitting))}"
    # Schools differ, so a clinician's abnormal letter stands if one of them would give it.
    if letter is not TraceType.A and (school := next((s for s in SCHOOLS if shape in _fitting(values, s)), None)):
        return (
            letter,
            f"The letter is kept. It fits the {school.name} cut-offs; the {cutoffs.name} ones give {numbers_say}.",
        )
    no_minus = letter is TraceType.C and -values.get(Quantity.PRESSURE, 0) <= max(s.negative_dapa for s in SCHOOLS)
    raise TympanogramError(
        f"the numbers contradict type {letter}: they give {numbers_say} ({cutoffs}). "
        + ("Is a minus sign missing?" if no_minus else "Check both against the device.")
    )


def _fitting(values: _Values, cutoffs: Cutoffs) -> set[TraceType]:
    """The types that the trace could have, whatever the numbers that were left out."""
    pressure, compliance = values.get(Quantity.PRESSURE), values.get(Quantity.COMPLIANCE)
    pressures = (0, cutoffs.negative_dapa) if pressure is None else (pressure,)
    heights = [cutoffs.flat_ml, cutoffs.shallow_ml, cutoffs.tall_ml + 1, *([0] if pressure is None else [])]
    return {
        cutoffs.type_of(p, height) for p in pressures for height in (heights if compliance is None else [compliance])
    }
