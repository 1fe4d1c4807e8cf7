"""The evaluation report of a run, from the opinions that its models gave of unseen ears."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from umbo.evaluation.from_model import name_of_case
from umbo.evaluation.fusion import trace_in
from umbo.evaluation.output import prepare, write_files
from umbo.evaluation.results import Results, results_of
from umbo.evaluation.trial import Answer, Answers, LeftOut, Predictions, Subject, Trial
from umbo.model.card import DIAGNOSIS, Card, Output
from umbo.model.file import ModelFile
from umbo.model.model import probabilities_of
from umbo.reading.evidence import Evidence, Impression
from umbo.reading.verdict import decide, picture_of
from umbo.training.inputs.audit import Checked
from umbo.training.scoring.opinions import Opinion
from umbo.training.scoring.sitting import Sitting
from umbo.vocabulary import Condition


def write_report(
    folder: Path, sittings: Sequence[Sitting], final: ModelFile, *, model: str, data: str
) -> Results | None:
    """A file that was left out several times counts once, by its first reading. None without a labelled file."""
    card = final.card
    firsts: dict[int, tuple[Checked, Opinion, Card]] = {}
    for sitting in sittings:
        for file, opinion in zip(sitting.files, sitting.opinions, strict=True):
            if file.item.example.label:
                firsts.setdefault(id(file), (file, opinion, sitting.card))
    if not (read := list(firsts.values())):
        return None
    subjects = [_subject(file, opinion, card) for file, opinion, _ in read]
    diagnoses = [_diagnosis(*one, card, subject) for one, subject in zip(read, subjects, strict=True)]
    findings = {
        output.name: Answers(output.classes, [_finding(opinion, output) for _, opinion, _ in read])
        for output in card.outputs[1:]
    }
    trial = Trial(
        data=data,
        subjects=subjects,
        groups=np.unique([file.item.example.group for file, _, _ in read], return_inverse=True)[1].tolist(),
        left_out=LeftOut(0, 0, None),
        first=Predictions(model, Answers(card.classes, diagnoses), findings, [file.item.unused for file, _, _ in read]),
        trained_on=tuple(source.name for source in card.sources),
    )
    results = results_of(trial)
    prepare(folder)
    write_files(folder, trial, results)
    return results


def _subject(file: Checked, opinion: Opinion, card: Card) -> Subject:
    case, facts = file.item.case, file.entry.facts
    return Subject(
        name_of_case(case),
        replace(case, site=file.item.example.site),
        {output.name: file.item.example.findings.get(output.name) for output in card.outputs[1:]},
        trace_in(case.row),
        size=facts.size,
        duration_s=facts.duration_s,
        best_frame_s=facts.best_frame_s,
        training_distance=opinion.training_distance,
    )


def _diagnosis(file: Checked, opinion: Opinion, own: Card, final: Card, subject: Subject) -> Answer:
    """The verdict that `analyze` would give with the fold's weights and the final calibration."""
    facts, output = file.entry.facts, own.outputs[0].model_copy(update={"temperature": final.outputs[0].temperature})
    impressions = []
    if opinion.logits and not opinion.obstacle:
        normal = [probabilities_of(logits, output).get(Condition.NORMAL) for logits in opinion.each_frame]
        impressions.append(
            Impression(
                start_s=0,
                end_s=facts.duration_s or 0,
                frame_times_s=(facts.best_frame_s,) * len(normal),
                probabilities=probabilities_of(opinion.logits[DIAGNOSIS], output),
                least_normal=min((share for share in normal if share is not None), default=None),
                shows_drum=facts.shows_drum,
                scores=facts.scores,
                outline=None,
            )
        )
    elif not opinion.obstacle:
        return Answer()
    evidence = Evidence(
        width=facts.size[0],
        height=facts.size[1],
        model=own.recipe,
        classes=own.classes,
        thresholds=final.thresholds,
        scores=facts.scores,
        obstacle=opinion.obstacle,
        impressions=tuple(impressions),
    )
    reading = decide(evidence, source=subject.name)
    shares = reading.probabilities and dict.fromkeys(final.classes, 0.0) | reading.probabilities
    picture = picture_of(evidence)[0] if subject.trace and reading.candidates else None
    return replace(Answer.likeliest(shares), status=reading.status, reason=reading.reason, picture=picture)


def _finding(opinion: Opinion, output: Output) -> Answer:
    is_read = opinion.logits and not opinion.obstacle
    return Answer.likeliest(probabilities_of(opinion.logits[output.name], output) if is_read else None)
