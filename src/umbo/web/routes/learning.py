"""Learn this clinic's camera: try it, look at the result, switch it on, and go back."""

from fastapi import APIRouter
from pydantic import BaseModel

from umbo.clinic.records import ConflictError
from umbo.core.pipeline.predictor import Predictor
from umbo.progress import Progress
from umbo.web.clinic import TheClinic
from umbo.web.rendering import go, parts

router = APIRouter(prefix="/learning")


class ModelChoice(BaseModel):
    model: str
    """The identity of the model whose result was on the screen."""


@router.get("")
def state(clinic: TheClinic) -> dict[str, str]:
    is_adapted = clinic.store.models.active() is not None
    return parts("parts/learning.html", lesson=clinic.lesson, is_adapted=is_adapted, given=clinic.given_model)


@router.post("")
def start(clinic: TheClinic) -> dict[str, str]:
    def learn(progress: Progress) -> object:
        from umbo.research.adaptation import adapt_to_cases
        from umbo.research.datasets.cases import Case

        cases = [Case(path, label, patient=patient) for path, label, patient in clinic.store.learning_cases()]
        # Always from the bundled model: one that has learned these ears could not be tested on them.
        return adapt_to_cases(cases, Predictor(), progress)

    clinic.lesson.start(learn, "Finding the cases")
    return state(clinic)


@router.post("/switch-on")
def switch_on(clinic: TheClinic, choice: ModelChoice) -> dict[str, str]:
    result = clinic.lesson.result
    if result is None or result.model.identity != choice.model:
        raise ConflictError("This result is no longer the latest. Reload the page.")
    with clinic.scratch() as folder:
        result.model.save(folder / "adapted.umbo")
        clinic.store.models.activate(folder / "adapted.umbo")
    clinic.given_model = None
    clinic.lesson.forget()
    return go("/settings", "New captures are now read by the model learned here.")


@router.post("/forget")
def forget(clinic: TheClinic) -> dict[str, str]:
    clinic.lesson.forget()
    return state(clinic)


@router.post("/go-back")
def go_back(clinic: TheClinic) -> dict[str, str]:
    if clinic.given_model:
        clinic.given_model = None
    else:
        clinic.store.models.revert()
    return go("/settings", "New captures are now read by the earlier model.")
