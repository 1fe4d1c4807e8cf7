"""The report: one HTML file that needs nothing beside it."""

from itertools import count
from pathlib import Path

from markupsafe import Markup

from umbo.arrays import Floats, Mask
from umbo.evaluation import charts, wording
from umbo.evaluation.control import BLANKED_DIAMETER
from umbo.evaluation.overlap import NEAR_COPY_BITS
from umbo.evaluation.results import Results
from umbo.evaluation.scored import score, score_diagnosis
from umbo.evaluation.trial import Subject, Trial
from umbo.media import MediaError, open_media
from umbo.media.encoding import as_jpeg, data_url
from umbo.pages import write_page
from umbo.parallel import in_order
from umbo.reading.watching import frames_to_judge
from umbo.stats.roc import roc_curve
from umbo.vocabulary import YES

_PICTURE_SIDE = 420


def write_report(path: Path, trial: Trial, results: Results) -> None:
    write_page(
        path,
        "umbo.evaluation",
        "report.html",
        results=results,
        wording=wording,
        charts=_charts(trial, results),
        pictures=list(in_order(_picture, [trial.subjects[mistake.place] for mistake in results.worst_mistakes])),
        next_table=count(1).__next__,
        next_figure=count(1).__next__,
        blanked_diameter=BLANKED_DIAMETER,
        near_copy_bits=NEAR_COPY_BITS,
    )


def _charts(trial: Trial, results: Results) -> dict[str, Markup]:
    scored = score_diagnosis(trial)
    drawn: dict[str, Markup] = {}
    for prefix, rankings in (("", scored.rankings()), ("findings_", _rankings_of_findings(trial, results))):
        if curves := {name: roc_curve(*ranking) for name, ranking in rankings.items()}:
            drawn |= {f"{prefix}roc": charts.roc_chart(curves), f"{prefix}youden": charts.youden_chart(curves)}
    if results.calibration:
        drawn["reliability"] = charts.reliability_chart(results.calibration)
    if scored.has_probabilities.any():
        drawn["coverage"] = charts.coverage_chart(scored, results.answered)
    if results.fusion and results.fusion.fused:
        drawn["sweep"] = charts.sweep_chart(results.fusion)
    return drawn


def _rankings_of_findings(trial: Trial, results: Results) -> dict[str, tuple[Mask, Floats]]:
    found = {}
    for name in results.findings.yes_or_no if results.findings else ():
        scored = score([subject.findings[name] for subject in trial.subjects], trial.first.findings[name])
        if ranking := scored.among(scored.truth >= 0).rankings().get(YES):
            found[name] = ranking
    return found


def _picture(subject: Subject) -> str | None:
    """The frame that was read, as a data address. A table's file may not be on this machine."""
    try:
        with open_media(subject.case.path) as media:
            frames = (frame for frame in frames_to_judge(media) if frame.time_s >= subject.best_frame_s)
            jpeg = as_jpeg(next(frames).rgb(_PICTURE_SIDE), quality=85)
    except (MediaError, StopIteration):
        return None
    return data_url(jpeg)
