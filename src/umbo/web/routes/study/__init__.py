"""Labelling, reader studies and practice: the owner's pages under /studies, and each participant's under /take."""

from fastapi import APIRouter

from umbo.web.routes.study import labelling, overview, people, practice, taking, trial

router = APIRouter()
for part in (taking, overview, people, trial, labelling, practice):
    router.include_router(part.router)
