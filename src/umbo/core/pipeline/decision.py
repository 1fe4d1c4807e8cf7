"""The safety rules: a pure function from prediction, age and tympanogram to a reading."""

from dataclasses import replace

from umbo.core.model.card import Thresholds
from umbo.core.pipeline import fusion_wording, wording
from umbo.core.pipeline.findings import against_normal, conditions_found, findings_of
from umbo.core.pipeline.fusion import Picture, fuse
from umbo.core.pipeline.prediction import CONDITION_OF, FrameScores, Prediction, SegmentPrediction
from umbo.core.pipeline.reading import Fusion, FusionStep, Reading, Rule, SegmentSummary, Status, Verdict
from umbo.core.pipeline.segments import Obstacle
from umbo.core.tympanometry.meaning import interpret
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.vocabulary import HARMLESS, SERIOUS, Condition, Side, as_known_to

_CANDIDATES_COVER = 0.85
_MOST_CANDIDATES = 4
_PLAIN_DRUM_SEEN, _PLAIN_DRUM_COVERAGE = 0.5, 0.15


def decide(
    prediction: Prediction,
    *,
    source: str,
    side: Side | None = None,
    age_months: float | None = None,
    tympanogram: Tympanogram | None = None,
    rule: Rule = Rule.SAFE,
) -> Reading:
    trace = interpret(tympanogram, age_months) if tympanogram else None
    known = {
        "source": source,
        "side": side,
        "age_months": age_months,
        "tympanogram": trace,
        "width": prediction.width,
        "height": prediction.height,
        "scores": prediction.scores,
        "model": prediction.model,
    }
    if prediction.obstacle:
        status = Status.NOT_AN_EAR if prediction.obstacle is Obstacle.NOT_AN_EAR else Status.RETAKE
        reason, fusion = wording.ADVICE[prediction.obstacle], None
        if trace:
            reason = f"{reason} {fusion_wording.trace_said(trace)}"
            fusion = Fusion(rule=rule, step=FusionStep.NO_PICTURE, picture_status=status)
        return Reading(status=status, reason=reason, fusion=fusion, **known)

    picture, stays = picture_of(prediction)
    verdict, fusion = fuse(picture, trace, rule=rule) if trace else (picture.verdict, None)
    clearest = prediction.segments[0]
    return Reading(
        status=verdict.status,
        diagnosis=verdict.diagnosis,
        candidates=verdict.candidates,
        abnormal=verdict.abnormal,
        probabilities=clearest.probabilities,
        reason=wording.with_findings(verdict.reason, conditions_found(clearest)),
        frames_used=len(clearest.frame_times_s),
        frame_times_s=clearest.frame_times_s,
        findings=findings_of(clearest, of_the_drum=False),
        drum_features=findings_of(clearest, of_the_drum=True),
        not_assessed=wording.not_assessed([*prediction.classes, *conditions_found(clearest, least=0)]),
        outline=clearest.outline,
        stays=stays,
        fusion=fusion,
        **known,
    )


def picture_of(prediction: Prediction) -> tuple[Picture, tuple[SegmentSummary, ...] | None]:
    """What prediction without an obstacle says before any fusion, and its stays if there are several."""
    verdicts = [judge_segment(segment, prediction.thresholds) for segment in prediction.segments]
    stays = _summaries(prediction.segments, verdicts) if len(verdicts) + prediction.segments_dropped > 1 else None
    verdict = _across_stays(verdicts, stays, prediction) if stays else verdicts[0]
    return Picture(verdict, prediction.segments[0], prediction.thresholds, one_stay=stays is None), stays


def judge_segment(segment: SegmentPrediction, thresholds: Thresholds) -> Verdict:
    shares = segment.probabilities
    ranked = sorted(shares, key=lambda condition: -shares[condition])
    likeliest = ranked[0]
    also_likely = [condition for condition in ranked[1:] if shares[condition] >= thresholds.still_likely]
    knows_normal = Condition.NORMAL in shares
    doubt = _doubt(likeliest, also_likely, segment, thresholds)
    if doubt is None:
        abnormal = likeliest != Condition.NORMAL if knows_normal else None
        return Verdict(likeliest, (likeliest, *also_likely), abnormal, wording.read(likeliest, also_likely))

    # Only a reading of `normal` says that an ear is not abnormal.
    looks_abnormal = True if knows_normal and 1 - shares[Condition.NORMAL] >= thresholds.abnormal else None
    count = max(2, 1 + len(also_likely))
    while count < _MOST_CANDIDATES and sum(shares[condition] for condition in ranked[:count]) < _CANDIDATES_COVER:
        count += 1
    suspected = [as_known_to(CONDITION_OF[lesion], ranked) for lesion in segment.mapped]
    candidates = tuple(dict.fromkeys([*ranked[:count], *(suspected if likeliest == Condition.NORMAL else ())]))
    return Verdict(None, candidates, looks_abnormal, f"{doubt} {wording.remaining(candidates, looks_abnormal)}")


def _doubt(likeliest: str, also_likely: list[str], segment: SegmentPrediction, thresholds: Thresholds) -> str | None:
    """Why the likeliest condition cannot be stood behind, if it cannot."""
    if likeliest == Condition.NORMAL and not segment.shows_drum:
        return wording.DRUM_NOT_SEEN
    if thresholds.to_read(likeliest) >= 1:
        return wording.never_read(likeliest)
    if segment.probabilities[likeliest] < thresholds.to_read(likeliest):
        return wording.NOT_SURE
    likely = dict.fromkeys([*also_likely, *conditions_found(segment, thresholds.still_likely)])
    if likeliest in HARMLESS and (serious := [c for c in likely if c in SERIOUS]):
        return wording.may_hide(likeliest, serious)
    if likeliest == Condition.WAX and _drum_is_plain(segment.scores):
        return wording.BESIDE_THE_DRUM
    if likeliest == Condition.NORMAL and (signs := against_normal(segment)):
        return wording.contradicted(signs)
    if likeliest == Condition.NORMAL and (segment.least_normal or 0) < 1 - thresholds.abnormal:
        return wording.FRAMES_DISAGREE
    return None


def _drum_is_plain(scores: FrameScores) -> bool:
    return (scores.drum_seen or 0) >= _PLAIN_DRUM_SEEN and (scores.coverage or 0) >= _PLAIN_DRUM_COVERAGE


def _summaries(segments: tuple[SegmentPrediction, ...], verdicts: list[Verdict]) -> tuple[SegmentSummary, ...]:
    summaries = (
        SegmentSummary(
            start_s=seen.start_s,
            end_s=seen.end_s,
            panel=seen.panel,
            status=verdict.status,
            likeliest=verdict.candidates[0],
        )
        for seen, verdict in zip(segments, verdicts, strict=True)
    )
    return tuple(sorted(summaries, key=lambda segment: (segment.panel or 0, segment.start_s)))


def _across_stays(verdicts: list[Verdict], stays: tuple[SegmentSummary, ...], prediction: Prediction) -> Verdict:
    """Stays may be of different ears, so they are never pooled. One answer stands only if it holds for each."""
    clearest, dropped = verdicts[0], prediction.segments_dropped
    same_findings = len({tuple(conditions_found(segment)) for segment in prediction.segments}) == 1
    if (
        not dropped
        and same_findings
        and all(verdict.diagnosis == clearest.diagnosis is not None for verdict in verdicts)
    ):
        return replace(clearest, reason=f"{clearest.reason} {wording.stays_agree(stays)}")
    leading = [verdict.candidates[0] for verdict in verdicts]
    candidates = dict.fromkeys([*leading, *(c for verdict in verdicts for c in verdict.candidates)])
    abnormal = any(verdict.abnormal for verdict in verdicts) or None
    return Verdict(None, tuple(candidates), abnormal, wording.stays_differ(stays, dropped))
