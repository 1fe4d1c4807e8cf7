"""Labelling, reader studies and practice: the owner's pages under /studies, and each participant's under /take."""

from fastapi import APIRouter

from umbo.web.studies import jobs, labelling, overview, practice, reader_study, sets, taking

router = APIRouter()
for part in (taking, overview, sets, jobs, reader_study, labelling, practice):
    router.include_router(part.router)
