"""Where the owner settles cases or judges clusters, on the page that participants use."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from umbo.research.studies.labelling.clusters import judges_clusters
from umbo.web.clinic import TheClinic
from umbo.web.rendering import page
from umbo.web.studies.labelling import disputes, judging
from umbo.web.studies.labelling.owner import TheOwner
from umbo.web.studies.steps import Reply, step_response

router = APIRouter(prefix="/{project_id}/desk")


@router.get("/")
def desk(clinic: TheClinic, owner: TheOwner) -> Response:
    return page(clinic, "study/labelling/desk.html", owner=owner)


@router.get("/step")
def step(owner: TheOwner) -> Response:
    return act(owner, "")


@router.post("/answer")
def answer(owner: TheOwner, reply: Reply) -> Response:
    return step(owner) if judges_clusters(owner.project) else step_response(owner, disputes.answer(owner, reply))


@router.post("/act")
def act(owner: TheOwner, action: Annotated[str, Body(embed=True, max_length=200)]) -> Response:
    if judges_clusters(owner.project):
        return step_response(owner, judging.act(owner.store, owner.project, None, action))
    return step_response(owner, disputes.act(owner, action))
