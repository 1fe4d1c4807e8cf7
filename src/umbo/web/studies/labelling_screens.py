"""The screens of labelling: a labeller's cases, the owner's disagreements, and frame clusters for both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from umbo.core.model.card import DIAGNOSIS
from umbo.io.media.encoding import data_url
from umbo.research.studies.labelling import clusters
from umbo.research.studies.labelling.cases import LabellerProgress, labeller_progress, save_answer
from umbo.research.studies.labelling.clusters import ACCEPT, REJECT
from umbo.research.studies.labelling.consensus import (
    CANNOT_BE_JUDGED,
    ConsensusState,
    Labels,
    TalliedItem,
    Tally,
    as_answer,
    basis_of,
    drop,
    reopen,
    settle,
    tally_of,
)
from umbo.research.studies.projects import answers_of
from umbo.research.studies.sets import load_case, pictures_of
from umbo.web.rendering import render
from umbo.web.studies.screens import Button, CaseView, ParticipantContext, ProjectContext, Screen, Submission, page_of

_ALL = Button("all", "All", "b")
_CONTESTED = (ConsensusState.DISPUTED, ConsensusState.SETTLED, ConsensusState.DROPPED)
_VERDICTS = {ACCEPT: ACCEPT, REJECT: REJECT, "clear": None}
_MAP_SIDE = 1000
_FEW_POINTS = 600  # fewer are drawn larger


def labeller_screen(context: ParticipantContext, action: str, submission: Submission | None) -> Screen:
    """It holds no one else's answer, no earlier label and nothing of the model's.

    An action is a case to go back to, or all their answers. Any other leads to the first case without an answer.
    """
    project, labeller = context.project, context.participant.id
    if clusters.judges_clusters(project):
        return _cluster_screen(context, labeller, action)
    if submission:
        with context.store.database.writing() as connection:
            save_answer(connection, project, labeller, submission.ticket, submission.answer)
    with context.store.database.reading() as connection:
        if action == _ALL.action:
            return _all_answers(connection, context)
        progress = labeller_progress(connection, project, labeller, action)
        done, total, buttons = progress.done, progress.total, _labeller_buttons(progress)
        if progress.case_id is None:
            return Screen("All labelled", done, total, render("study/labelling/finished.html"), buttons=buttons)
        view = CaseView(load_case(connection, progress.case_id), progress.case_id, progress.answer)
    html = render("study/labelling/correcting.html") if progress.answer else ""
    return Screen(f"Case {progress.number} of {total}", done, total, html, view, buttons)


def _labeller_buttons(progress: LabellerProgress) -> tuple[Button, ...]:
    """To leave a case that has an answer saves what the form then holds."""
    buttons = (
        Button(progress.before, "Back", "ArrowLeft") if progress.before else None,
        Button(progress.after or "", "Next", "ArrowRight") if progress.answer else None,
        _ALL if progress.done else None,
    )
    return tuple(replace(button, submits=progress.answer is not None) for button in buttons if button)


def _all_answers(connection: Connection, context: ParticipantContext) -> Screen:
    pictures, question = pictures_of(connection, context.project.set_id), context.project.question
    groups: dict[str, list[tuple[str, str]]] = {name: [] for name in (*question.diagnoses, CANNOT_BE_JUDGED)}
    for stored in reversed(answers_of(connection, context.participant.id)):
        diagnosis = stored.answer and stored.answer.diagnosis
        groups[diagnosis or CANNOT_BE_JUDGED].append((stored.case_id, context.media_url(pictures[stored.case_id])))
    html = render(
        "study/labelling/gallery.html", groups={n: own for n, own in groups.items() if own}, question=question
    )
    return Screen("Your answers", html=html, buttons=(Button("", "Continue", "Enter"),))


def review_screen(context: ProjectContext, action: str, submission: Submission | None) -> Screen:
    """The owner's. An action is "all", or "go", "drop" or "reopen" with a colon and a case."""
    if clusters.judges_clusters(context.project):
        return _cluster_screen(context, None, action)
    verb, _, case_id = action.partition(":")
    if submission:
        case_id, _, basis = submission.ticket.partition(":")
        with context.store.database.writing() as connection:
            settle(connection, context.project, case_id, submission.answer, basis)
    elif change := {"drop": drop, "reopen": reopen}.get(verb):
        with context.store.database.writing() as connection:
            change(connection, context.project, case_id)
    with context.store.database.reading() as connection:
        tally = tally_of(connection, context.project)
        contested, disputed = tally.having(*_CONTESTED), tally.having(ConsensusState.DISPUTED)
        named = [item for item in contested if item.id == case_id and verb in ("go", "reopen")]
        wanted = named or [item for item in disputed if item.id > case_id] or disputed
        if verb == _ALL.action or not wanted:
            return _all_disputes(connection, context, tally)
        return _dispute(connection, context, tally, contested, contested.index(wanted[0]))


def _dispute(
    connection: Connection, context: ProjectContext, tally: Tally, contested: Sequence[TalliedItem], at: int
) -> Screen:
    item = contested[at]
    is_open = item.consensus.state is ConsensusState.DISPUTED
    buttons = (
        Button(f"drop:{item.id}", "Drop", "z") if is_open else Button(f"reopen:{item.id}", "Reopen", "z"),
        Button(f"go:{contested[at - 1].id}", "Back", "ArrowLeft"),
        Button(f"go:{contested[(at + 1) % len(contested)].id}", "Next", "ArrowRight"),
        _ALL,
    )
    html = render(
        "study/labelling/dispute.html",
        consensus=item.consensus,
        answers=_by_name(item, tally),
        asked=[name for name in tally.questions if name == DIAGNOSIS or item.departs_on(name)],
        question=context.project.question,
    )
    ticket = f"{item.id}:{basis_of(item.answers)}"
    view = CaseView(load_case(connection, item.id), ticket, as_answer(item.consensus.labels))
    done = len(contested) - tally.states[ConsensusState.DISPUTED]
    return Screen(f"Disagreement {at + 1} of {len(contested)}", done, len(contested), html, view, buttons)


def _all_disputes(connection: Connection, context: ProjectContext, tally: Tally) -> Screen:
    pictures = pictures_of(connection, context.project.set_id)
    groups = {
        state: [(f"go:{item.id}", context.media_url(pictures[item.id])) for item in items]
        for state in _CONTESTED
        if (items := tally.having(state))
    }
    html = render("study/labelling/gallery.html", groups=groups, question=None, back=page_of(context.project))
    return Screen("Disagreements" if ConsensusState.DISPUTED in groups else "No disagreement is open", html=html)


def _by_name(item: TalliedItem, tally: Tally) -> dict[str, Labels]:
    return {one.name: item.answers[one.id] for one in tally.labellers if one.id in item.answers}


def _cluster_screen(context: ProjectContext, labeller: str | None, action: str) -> Screen:
    """A labeller sees only their own verdicts. The owner, who is no labeller, sees everyone's."""
    project, (verb, _, named) = context.project, action.partition(":")
    with context.store.database.reading() as connection:
        points = clusters.map_points(connection, project)
    here = next((number for number in points if str(number) == named), 0)
    if here and verb in _VERDICTS:
        with context.store.database.writing() as connection:
            clusters.judge(connection, project, labeller, here, _VERDICTS[verb])
    with context.store.database.reading() as connection:
        own = clusters.verdicts_of(connection, project, labeller)
        tally = None if labeller else clusters.cluster_tally(connection, project)
        verdicts = clusters.final_verdicts(tally) if tally else own
        left = [number for number in points if number not in verdicts]
        if verb not in ("go", "clear") or not here:
            here = next((number for number in left if number > here), left[0] if left else 0)
        grid = clusters.grid_of(connection, project, here)
    html = render(
        "study/labelling/cluster.html",
        here=here,
        verdict=verdicts.get(here),
        answers=next((_by_name(item, tally) for item in tally.items if item.id == str(here)), {}) if tally else {},
        grid=grid,
        tiles=list(map(data_url, grid.jpegs)),
        map=frame_map(points, verdicts),
        back=None if labeller else page_of(project),
    )
    numbers = list(points)
    if not here:
        back = (Button(f"go:{numbers[-1]}", "Back", "ArrowLeft"),) if numbers else ()
        return Screen("Every cluster is judged", len(numbers), len(numbers), html, buttons=back)
    at = numbers.index(here)
    buttons = (
        Button(f"{ACCEPT}:{here}", "Accept", "a"),
        Button(f"{REJECT}:{here}", "Reject", "r"),
        Button(f"go:{numbers[at - 1]}", "Back", "ArrowLeft"),
        Button(f"go:{numbers[(at + 1) % len(numbers)]}", "Next", "ArrowRight"),
        *([Button(f"clear:{here}", "Clear", "z")] if here in own else []),
    )
    return Screen(f"Cluster {here} of {numbers[-1]}", len(numbers) - len(left), len(numbers), html, buttons=buttons)


def frame_map(
    points: Mapping[int, Sequence[tuple[float, float]]], verdicts: Mapping[int, str]
) -> list[dict[str, object]]:
    """Each cluster as the map draws it. Its first point is its middle."""
    is_sparse = sum(map(len, points.values())) < _FEW_POINTS
    return [
        {
            "number": number,
            "verdict": verdicts.get(number, "open"),
            "is_sparse": is_sparse,
            "points": [(int(_MAP_SIDE * x), int(_MAP_SIDE * y)) for x, y in own],
        }
        for number, own in points.items()
    ]
