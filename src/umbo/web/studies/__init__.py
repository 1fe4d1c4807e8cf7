"""Labelling, reader studies and practice: the owner's pages under /studies, and each participant's under /take."""

from fastapi import APIRouter

from umbo.web.studies import labelling, overview, participant, practice, reader_study

router = APIRouter()
for part in (participant, overview, reader_study, labelling, practice):
    router.include_router(part.router)
