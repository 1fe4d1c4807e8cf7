"""Figures and caveats in words, for the terminal and the report alike."""

from collections.abc import Iterator
from dataclasses import dataclass

from umbo.research.evaluation.overlap import overlap_in_words, unchecked_in_words
from umbo.research.evaluation.results import Results
from umbo.research.stats.intervals import Estimate

NOTHING = "\N{EN DASH}"
_FEW_CASES, _FEW_GROUPS = 5, 20
_FORMS = {"share": (100, ".1f", "%"), "number": (1, ".3f", ""), "points": (100, "+.1f", ""), "change": (1, "+.3f", "")}


@dataclass(frozen=True, slots=True)
class Caveat:
    text: str
    grave: bool = False


def parts(estimate: Estimate | None, form: str = "share") -> tuple[str, str]:
    """The value and its interval. Points are percentage points."""
    if estimate is None:
        return NOTHING, ""
    scale, digits, unit = _FORMS[form]
    value, low, high = (format(scale * one, digits) for one in (estimate.value, estimate.low, estimate.high))
    return value + unit, f"({low} to {high})"


def in_words(estimate: Estimate | None, form: str = "share") -> str:
    return " ".join(parts(estimate, form)).strip()


def p_value(p: float | None) -> str:
    return NOTHING if p is None else "<0.0001" if p < 0.0001 else f"{p:.4f}" if p < 0.01 else f"{p:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def words(name: str) -> str:
    return name.replace("_", " ")


def caveats(results: Results) -> list[Caveat]:
    """What a reader must know before quoting a figure, the gravest first."""
    return sorted(
        [overlap_statement(results), *_counts(results), *_doubts(results)], key=lambda caveat: not caveat.grave
    )


def overlap_statement(results: Results) -> Caveat:
    overlap, n = results.overlap, results.diagnosis.n
    if overlap is None:
        if results.trained_on is None:
            return Caveat(unchecked_in_words("a predictions table does not tell what the model learned from"))
        text = unchecked_in_words("no file could be read") if len(results.unreadable) == n else unchecked_in_words()
        return Caveat(
            f"{text} The model's card names: {', '.join(results.trained_on)}." if results.trained_on else text
        )
    found = overlap_in_words(len(overlap.near_copies), overlap.checked)
    if not overlap.near_copies:
        return Caveat(found)
    rest = overlap.without_them
    without = (
        f"Without them and their groups, accuracy is {in_words(rest.accuracy)} on {counted(rest.n, 'case')}."
        if rest
        else "No case is left without them and their groups."
    )
    return Caveat(f"{found} These results do not show how the model does on new ears. {without}", grave=True)


def _counts(results: Results) -> Iterator[Caveat]:
    if unknown := results.unknown_classes:
        listed = ", ".join(f"{words(name)} ({len(cases):,})" for name, cases in unknown.items())
        yield Caveat(f"Classes that the model lacks, scored as wrong and absent from the macro AUC: {listed}.")
    if unanswered := sum(results.diagnosis.confusion.no_answer):
        unreadable = f", {len(results.unreadable):,} of them unreadable" if results.unreadable else ""
        yield Caveat(f"Without a prediction, and scored as wrong: {counted(unanswered, 'case')}{unreadable}.")
    if unlabelled := results.left_out.unlabelled:
        yield Caveat(f"Unlabelled, and not scored: {counted(unlabelled, 'case')}.")
    if others := results.left_out.other_splits:
        yield Caveat(f"Outside the test split, and not scored: {counted(others, 'case')}.")


def _doubts(results: Results) -> Iterator[Caveat]:
    method, control = results.method, results.shortcut_control
    if control and control.above_chance:
        yield Caveat(
            f"With the centre of the view blanked, the macro AUC is still "
            f"{in_words(control.blanked.macro_auroc, 'number')}, where chance is 0.5. "
            "Part of the score may come from the camera or the canal rather than the drum.",
            grave=True,
        )
    if rare := sum(0 < one.n < _FEW_CASES for one in results.diagnosis.classes.values()):
        yield Caveat(
            f"{rare} of the classes {'has' if rare == 1 else 'have'} fewer than {_FEW_CASES} cases. "
            "Their bootstrap intervals, and those of macro means, are too narrow."
        )
    if method.clustered and method.groups < _FEW_GROUPS:
        yield Caveat(f"The cases form only {counted(method.groups, 'group')}, so the intervals are rough.")
    if not method.clustered and results.trained_on is None:
        yield Caveat("No two cases share a patient or a group in the table, so all are taken as independent.")
    if results.diagnosis.auroc and not results.calibration:
        yield Caveat("The probabilities do not sum to 1, so calibration is not assessed. Is a prob_ column missing?")


def summary_of(results: Results) -> str:
    cases, groups = counted(results.diagnosis.n, "case"), counted(results.method.groups, "group")
    source = results.data if results.trained_on is None else f"{results.model} on {results.data}"
    heading = f"{source}: {cases}{f' in {groups}' if results.method.clustered else ''}, with 95% intervals"
    blocks = [heading, _aligned(list(_figures(results))), _aligned(list(_classes(results)))]
    return "\n\n".join([*blocks, "\n".join(f"{'!' if c.grave else '-'} {c.text}" for c in caveats(results))])


def _figures(results: Results) -> Iterator[tuple[str, ...]]:
    found, answered = results.diagnosis, results.answered
    yield "Accuracy", in_words(found.accuracy)
    yield "Balanced accuracy", in_words(found.balanced_accuracy)
    if found.macro_auroc:
        yield "Macro AUC", in_words(found.macro_auroc, "number")
    if answered.n < found.n:
        right = f", with accuracy {in_words(answered.accuracy)}" if answered.n else ""
        yield "Answered", f"{answered.n} of {found.n}{right}"
    if (missed := results.called_normal) and missed.diseased:
        firmly = f", {missed.firmly} of them as a firm answer" if missed.firmly < missed.n else ""
        yield "Diseased, called normal", f"{missed.n} of {missed.diseased}{firmly}"
    if test := results.symmetry.bowker:
        yield "Bowker's p", p_value(test.p)
    if other := results.comparison:
        gain = in_words(other.accuracy_difference, "points")
        yield f"Accuracy of {other.model}", f"{in_words(other.performance.accuracy)}; in points {gain}"
    for rule, fused in results.fusion.fused.items() if results.fusion else ():
        gain = in_words(fused.gain, "points")
        yield f"Fused by the {rule} rule", f"{in_words(fused.result.accuracy)}; in points {gain}"


def _classes(results: Results) -> Iterator[tuple[str, ...]]:
    areas = results.diagnosis.auroc or {}
    yield "Class", "Cases", "Sensitivity", "Specificity", "AUC"
    for name, one in results.diagnosis.classes.items():
        rates = in_words(one.rates.sensitivity), in_words(one.rates.specificity), in_words(areas.get(name), "number")
        yield words(name), str(one.n), *rates


def _aligned(rows: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
