"""Create a reader study, with the cases that it draws."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, insert, select

from umbo.errors import UmboError
from umbo.records.study_tables.shared import drawn_cases, study_cases
from umbo.study.cases import StudyCase, case_from, cases_of
from umbo.study.projects import Project, add_project
from umbo.study.question import Question, in_clinical_order, question_for
from umbo.study.sets import CaseSet, load_set
from umbo.study.trial.design import Design
from umbo.study.trial.drawing import draw, pool_of, reference_of


def create_trial(
    connection: Connection,
    name: str,
    set_id: str,
    quotas: Mapping[str, int],
    design: Design,
    *,
    asked: Collection[str] = (),
    vouched: bool = False,
) -> Project:
    """`asked` are findings and drum features. `vouched` says that a model without hashes never saw these cases."""
    case_set, cases = load_set(connection, set_id), cases_of(connection, set_id)
    pool = pool_of(cases, case_set.classes)
    if not (pool.is_checked or vouched):
        raise UmboError("This model's file does not tell what it was trained on. Confirm that it was not these cases.")
    drawn = draw(pool, quotas, design.seed)
    if sum(count > 0 for count in quotas.values()) < 2:
        raise UmboError("Draw cases of at least two diagnoses.")
    known = question_for(cases)
    question = Question(
        # All of the model's classes: its advice can then always be taken, and the choices do not hint at it.
        diagnoses=in_clinical_order({*case_set.classes, *(reference_of(case, case_set.classes) for case in drawn)}),
        findings=tuple(name for name in known.findings if name in asked),
        features=tuple(name for name in known.features if name in asked),
    )
    project = add_project(connection, "trial", name, set_id, question, design.model_dump())
    rows = [{"project_id": project.id, "case_id": case.id, "number": number} for number, case in enumerate(drawn, 1)]
    connection.execute(insert(drawn_cases), rows)
    return project


def outdated_reading(case_set: CaseSet, model_in_use: str) -> str | None:
    """A study of a model other than the one that is switched on would come as a surprise."""
    if case_set.model == model_in_use:
        return None
    return (
        f"These cases were read by the model {case_set.model}, and Umbo now uses {model_in_use}. "
        "Import them again, or go back to that model."
    )


def cases_drawn(connection: Connection, project: Project) -> dict[int, StudyCase]:
    """By their number in the study. Those withdrawn since are missing."""
    query = select(study_cases, drawn_cases.c.number).join(drawn_cases).where(drawn_cases.c.project_id == project.id)
    return {row["number"]: case_from(row) for row in connection.execute(query.order_by("number")).mappings()}
