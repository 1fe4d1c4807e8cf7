"""The clinic's settings, pairing another device, and learning the clinic's camera."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from umbo.clinic.records import ConflictError
from umbo.core.pipeline.predictor import Predictor
from umbo.language import gettext
from umbo.progress import Progress
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import go, page, parts
from umbo.web.serving import pairing_for

router = APIRouter()


class ModelChoice(BaseModel):
    model: str
    """The identity of the model whose result was on the screen."""


@router.get("/settings")
def settings(clinic: TheClinic) -> Response:
    return page(clinic, "settings.html", settings=clinic.store.settings(), **_learning_state(clinic))


@router.post("/settings")
def change(clinic: TheClinic, changes: dict[str, str | bool]) -> dict[str, str]:
    clinic.store.change_settings(**changes)
    return go("/settings", gettext("Settings saved."))


@router.post("/settings/pairing")
def pairing(request: Request) -> dict[str, str]:
    return parts("parts/pairing.html", pairing=pairing_for(request))


@router.get("/learning")
def learning(clinic: TheClinic) -> dict[str, str]:
    return parts("parts/learning.html", **_learning_state(clinic))


@router.post("/learning")
def start_learning(clinic: TheClinic) -> dict[str, str]:
    def learn(progress: Progress) -> object:
        from umbo.research.adaptation import adapt_to_cases
        from umbo.research.datasets.cases import Case

        cases = [Case(path, label, patient=patient) for path, label, patient in clinic.store.learning_cases()]
        # Always from the bundled model: one that has learned these ears could not be tested on them.
        return adapt_to_cases(cases, Predictor(), progress)

    clinic.learning.start(learn, gettext("Finding the cases"))
    return learning(clinic)


@router.post("/learning/switch-on")
def switch_on(clinic: TheClinic, choice: ModelChoice) -> dict[str, str]:
    result = clinic.learning.result
    if result is None or result.model.identity != choice.model:
        raise ConflictError(gettext("This result is no longer the latest. Reload the page."))
    with clinic.scratch() as folder:
        result.model.save(folder / "adapted.umbo")
        clinic.store.models.activate(folder / "adapted.umbo")
    clinic.given_model = None
    clinic.learning.forget()
    return go("/settings", gettext("New captures are now read by the model learned here."))


@router.post("/learning/forget")
def forget_learning(clinic: TheClinic) -> dict[str, str]:
    clinic.learning.forget()
    return learning(clinic)


@router.post("/learning/go-back")
def go_back(clinic: TheClinic) -> dict[str, str]:
    if clinic.given_model:
        clinic.given_model = None
    else:
        clinic.store.models.revert()
    return go("/settings", gettext("New captures are now read by the earlier model."))


def _learning_state(clinic: Clinic) -> dict[str, object]:
    return {"job": clinic.learning, "given": clinic.given_model, "is_adapted": clinic.store.models.active() is not None}
