"""The pages of labelling."""

from fastapi import APIRouter

from umbo.research.studies.labelling.clusters import judges_clusters
from umbo.web.studies.labelling import cases, desk, judging, project, starting
from umbo.web.studies.steps import Course, Reply, Seat, Step

router = APIRouter()
for part in (starting, project, desk):
    router.include_router(part.router, prefix="/studies/labelling")


class _Labelling:
    def step(self, seat: Seat) -> Step:
        return self.act(seat, "")

    def answer(self, seat: Seat, reply: Reply) -> Step:
        if not judges_clusters(seat.project):
            cases.answer(seat, reply)
        return self.act(seat, reply.action)

    def act(self, seat: Seat, action: str) -> Step:
        if judges_clusters(seat.project):
            return judging.act(seat.store, seat.project, seat.participant.id, action)
        return cases.act(seat, action)


COURSE: Course = _Labelling()
