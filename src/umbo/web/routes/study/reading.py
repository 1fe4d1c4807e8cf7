"""The pages of reading."""

from fastapi import APIRouter

from umbo.web.routes.study.course import Course

router = APIRouter()
COURSE: Course = NotImplemented
