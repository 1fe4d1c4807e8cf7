"""All that a reader is told of the model's answer."""

from dataclasses import dataclass

from umbo.study.cases import ModelAnswer
from umbo.study.question import Question
from umbo.study.trial.design import Design


@dataclass(frozen=True, slots=True)
class Advice:
    diagnosis: str | None
    """The likeliest, also where a reading would say "uncertain". None where the model refused the picture."""
    findings: dict[str, str]
    """Of those that readers are asked for."""
    probabilities: dict[str, float]
    finding_probabilities: dict[str, float]
    """Both are empty unless the design shows them."""


def advice_of(model: ModelAnswer, question: Question, design: Design) -> Advice:
    said = model.top_findings
    findings = {name: said[name] for name in question.details if name in said}
    if not design.shows_probabilities:
        return Advice(model.top, findings, {}, {})
    shares = {name: model.findings[name][answer] for name, answer in findings.items()}
    return Advice(model.top, findings, model.probabilities, shares)
