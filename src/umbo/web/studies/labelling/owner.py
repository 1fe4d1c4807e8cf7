"""A labelling project, as its owner opens it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends

from umbo.clinic.records import Store
from umbo.research.studies.projects import Project, load_project
from umbo.web.clinic import TheClinic
from umbo.web.studies.steps import page_of


@dataclass(frozen=True, slots=True)
class Owner:
    store: Store
    project: Project

    @property
    def page(self) -> str:
        return page_of(self.project)

    def url(self, media_name: str) -> str:
        return f"/studies/sets/{self.project.set_id}/media/{media_name}"


def _owner(clinic: TheClinic, project_id: str) -> Owner:
    with clinic.store.database.reading() as connection:
        return Owner(clinic.store, load_project(connection, project_id, "labelling"))


TheOwner = Annotated[Owner, Depends(_owner)]
