"""Labelling, reader studies and practice: the owner's pages under /studies, and each participant's under /take."""

from fastapi import APIRouter

from umbo.web.routes.study import jobs, labelling, overview, people, practice, sets, taking, trial

router = APIRouter()
for part in (taking, overview, sets, jobs, people, trial, labelling, practice):
    router.include_router(part.router)
