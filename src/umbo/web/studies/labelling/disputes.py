"""The owner's screens for settling disagreements."""

from collections.abc import Sequence

from sqlalchemy import Connection

from umbo.research.studies.labelling.consensus import ConsensusState, as_answer, basis_of
from umbo.research.studies.labelling.tally import TalliedItem, Tally, drop, reopen, settle, tally_of
from umbo.research.studies.sets import load_case, pictures_of
from umbo.web.rendering import render
from umbo.web.studies.labelling.owner import Owner
from umbo.web.studies.steps import Action, Reply, Shown, Step

_CONTESTED = (ConsensusState.DISPUTED, ConsensusState.SETTLED, ConsensusState.DROPPED)


def answer(owner: Owner, reply: Reply) -> Step:
    case_id, _, basis = reply.ticket.partition(":")
    with owner.store.database.writing() as connection:
        settle(connection, owner.project, case_id, reply.answer, basis)
    return act(owner, f"after:{case_id}")


def act(owner: Owner, action: str) -> Step:
    verb, _, case_id = action.partition(":")
    if change := {"drop": drop, "reopen": reopen}.get(verb):
        with owner.store.database.writing() as connection:
            change(connection, owner.project, case_id)
    with owner.store.database.reading() as connection:
        tally = tally_of(connection, owner.project)
        contested, disputed = tally.having(*_CONTESTED), tally.having(ConsensusState.DISPUTED)
        named = [item for item in contested if item.id == case_id and verb in ("go", "reopen")]
        wanted = named or [item for item in disputed if item.id > case_id] or disputed
        if verb == "review" or not wanted:
            return _review(connection, owner, tally)
        return _case(connection, owner, tally, contested, contested.index(wanted[0]))


def _case(connection: Connection, owner: Owner, tally: Tally, contested: Sequence[TalliedItem], at: int) -> Step:
    item = contested[at]
    is_open = item.consensus.standing is ConsensusState.DISPUTED
    actions = (
        Action(f"drop:{item.id}", "Drop", "z") if is_open else Action(f"reopen:{item.id}", "Reopen", "z"),
        Action(f"go:{contested[at - 1].id}", "Back", "ArrowLeft"),
        Action(f"go:{contested[(at + 1) % len(contested)].id}", "Next", "ArrowRight"),
        Action("review", "All", "b"),
    )
    return Step(
        f"Disagreement {at + 1} of {len(contested)}",
        len(contested) - tally.standings[ConsensusState.DISPUTED],
        len(contested),
        render("study/labelling/dispute.html", item=item, tally=tally, question=owner.project.question),
        Shown(load_case(connection, item.id), f"{item.id}:{basis_of(item.answers)}", as_answer(item.consensus.labels)),
        actions,
    )


def _review(connection: Connection, owner: Owner, tally: Tally) -> Step:
    pictures = pictures_of(connection, owner.project.set_id)
    piles = {
        standing: [(f"go:{item.id}", owner.url(pictures[item.id])) for item in tally.having(standing)]
        for standing in _CONTESTED
    }
    html = render("study/labelling/review.html", piles=piles, question=None, back=owner.page)
    return Step("Disagreements" if piles[ConsensusState.DISPUTED] else "No disagreement is open", html=html)
