"""The pages of practice."""

from fastapi import APIRouter

from umbo.web.routes.study.course import Course

router = APIRouter()
COURSE: Course = NotImplemented
