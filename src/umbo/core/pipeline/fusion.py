"""Combine the picture's verdict with a tympanogram."""

from dataclasses import dataclass, replace

from umbo.core.model.card import Thresholds
from umbo.core.pipeline import fusion_wording as wording
from umbo.core.pipeline.findings import against_normal
from umbo.core.pipeline.prediction import SegmentPrediction
from umbo.core.pipeline.reading import Fusion, FusionStep, Rule, Verdict
from umbo.core.tympanometry.agreement import THRESHOLD, Agreement, agreement_of, algorithm_1, tympanometry_decision
from umbo.core.tympanometry.meaning import Meaning, Pattern
from umbo.core.tympanometry.tympanogram import TraceType, Volume
from umbo.vocabulary import Condition, as_known_to

# The one diagnosis that a pattern can settle, and the rivals that it rules out. It rules out nothing serious, and it
# never settles acute otitis media, which only a bulging drum shows.
_SETTLES = {
    Pattern.PEAKED: (Condition.NORMAL, {Condition.EFFUSION}),
    Pattern.FLAT_NORMAL: (Condition.EFFUSION, {Condition.NORMAL}),
    Pattern.FLAT_LARGE: (Condition.PERFORATION, {Condition.NORMAL, Condition.EFFUSION}),
}


@dataclass(frozen=True, slots=True)
class Picture:
    """The verdict on the picture alone, and what it rests on."""

    verdict: Verdict
    segment: SegmentPrediction
    thresholds: Thresholds
    one_stay: bool = True

    @property
    def shares(self) -> dict[str, float]:
        return self.segment.probabilities

    @property
    def likeliest(self) -> str:
        return self.verdict.candidates[0]

    @property
    def confidence(self) -> float:
        return self.shares[self.likeliest]

    def naming(self, condition: str) -> str:
        return str(as_known_to(condition, list(self.shares)))


def fuse(
    picture: Picture, trace: Meaning, *, rule: Rule = Rule.SAFE, threshold: float = THRESHOLD
) -> tuple[Verdict, Fusion]:
    """A trace can decide only where the picture's confidence is under `threshold`."""
    verdict, step = (_safely if rule == Rule.SAFE else _as_printed)(picture, trace, threshold)
    return verdict, Fusion(
        rule=rule,
        step=step,
        agreement=agreement_of(picture.likeliest, trace),
        picture_status=picture.verdict.status,
        picture_likeliest=picture.likeliest,
    )


def _safely(picture: Picture, trace: Meaning, threshold: float) -> tuple[Verdict, FusionStep]:
    seen = picture.verdict
    if trace.pattern is Pattern.UNUSABLE:
        return replace(seen, reason=f"{seen.reason} {wording.trace_said(trace)}"), FusionStep.TRACE_NOT_USED
    unsure = picture.confidence < threshold
    if unsure and (settled := _settled(picture, trace)):
        return settled, FusionStep.TRACE_DECIDES

    agreement = agreement_of(picture.likeliest, trace)
    candidates = _candidates(picture, trace, agreement, unsure)
    abnormal = seen.abnormal
    # A tube that is seen is there, whatever the trace says about its being open.
    withheld = agreement is Agreement.CONFLICT and seen.diagnosis not in (None, Condition.TUBE)
    if withheld:
        abnormal = abnormal or None
    if trace.type is TraceType.B and trace.volume not in (None, Volume.SMALL) and Condition.NORMAL in picture.shares:
        abnormal = True
    opening = wording.withheld(picture.likeliest) if withheld else wording.picture_said(seen)
    reason = f"{opening} {wording.trace_said(trace)} {wording.together(picture.likeliest, trace, agreement)}".strip()
    verdict = Verdict(None if withheld else seen.diagnosis, candidates, abnormal, reason)
    verdict = replace(verdict, reason=f"{reason} {wording.possible(verdict)}".strip())
    if withheld:
        return verdict, FusionStep.DIAGNOSIS_WITHHELD
    return verdict, FusionStep.PICTURE_STANDS if seen.diagnosis else FusionStep.STILL_UNCERTAIN


def _settled(picture: Picture, trace: Meaning) -> Verdict | None:
    """The diagnosis that is left of an uncertain picture, once the trace has ruled out its rivals."""
    if picture.verdict.diagnosis or trace.pattern not in _SETTLES:
        return None
    if not (picture.one_stay and picture.segment.shows_drum):
        return None
    condition, ruled_out = _SETTLES[trace.pattern]
    diagnosis, thresholds = picture.naming(condition), picture.thresholds
    if picture.shares.get(diagnosis, 0) < max(thresholds.still_likely, 1e-9):
        return None
    left = {name: share for name, share in picture.shares.items() if name not in ruled_out}
    total = sum(left.values())
    if any(share / total >= thresholds.still_likely for name, share in left.items() if name != diagnosis):
        return None
    is_normal = diagnosis == Condition.NORMAL
    if left[diagnosis] / total < (thresholds.to_read(diagnosis) if is_normal else thresholds.read):
        return None
    if is_normal and not _may_be_normal(picture, trace):
        return None
    abnormal = not is_normal if Condition.NORMAL in picture.shares else None
    return Verdict(diagnosis, (diagnosis,), abnormal, wording.settled(picture.likeliest, diagnosis, trace))


def _may_be_normal(picture: Picture, trace: Meaning) -> bool:
    """Only a plain type A, for a drum that already looks more normal than not, in every frame."""
    least_normal = min(picture.shares[Condition.NORMAL], picture.segment.least_normal or 0)
    looks_normal = least_normal > 0.5 and not picture.verdict.abnormal
    if against_normal(picture.segment, picture.thresholds.still_likely):
        return False
    return looks_normal and trace.type is TraceType.A and Condition.NORMAL in trace.suggests


def _candidates(picture: Picture, trace: Meaning, agreement: Agreement | None, unsure: bool) -> tuple[str, ...]:
    seen = picture.verdict.candidates
    if agreement is Agreement.AGREE:
        return seen
    # A trace alone raises neither `normal` nor an infection, and a tube would have been seen.
    unraised = (Condition.NORMAL, Condition.ACUTE_OTITIS_MEDIA, Condition.TUBE)
    raised = [picture.naming(condition) for condition in trace.suggests if condition not in unraised]
    if picture.verdict.diagnosis == Condition.WAX and trace.pattern is Pattern.FLAT_UNCLEAR:
        raised = []  # wax is enough to flatten a trace
    gives_way = picture.likeliest == Condition.NORMAL or (unsure and picture.likeliest == Condition.EFFUSION)
    if agreement is Agreement.CONFLICT and gives_way and raised:
        supported = [name for name in seen if agreement_of(name, trace) is Agreement.AGREE]
        return tuple(dict.fromkeys([*supported, *raised, *seen]))
    return tuple(dict.fromkeys([*seen, *raised]))


def _as_printed(picture: Picture, trace: Meaning, threshold: float) -> tuple[Verdict, FusionStep]:
    answer = algorithm_1(picture.shares, trace, threshold)
    step = FusionStep.PICTURE_STANDS if answer == picture.likeliest else FusionStep.TRACE_DECIDES
    abnormal = answer != Condition.NORMAL if Condition.NORMAL in picture.shares else None
    reason = wording.as_printed(picture.likeliest, picture.confidence, trace, answer)
    return Verdict(answer, (answer,), abnormal, reason), step if tympanometry_decision(
        trace
    ) else FusionStep.TRACE_NOT_USED
