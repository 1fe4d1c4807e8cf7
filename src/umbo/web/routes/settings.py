"""The clinic's settings, pairing another device, and learning the clinic's camera."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from umbo.clinic.records import ConflictError, Store
from umbo.clinic.records.visit import label_of
from umbo.core.model.model import load_model
from umbo.core.pipeline.predictor import Predictor
from umbo.errors import UmboError
from umbo.language import gettext
from umbo.progress import Progress
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import go, page, parts
from umbo.web.routes import backups
from umbo.web.serving import pairing_for

router = APIRouter()
router.include_router(backups.router)


class AddressChoice(BaseModel):
    address: str = ""


class ModelChoice(BaseModel):
    model: str
    """The identity of the model whose result was on the screen."""


@router.get("/settings")
def settings(clinic: TheClinic) -> Response:
    chosen: dict[str, object] = {"settings": clinic.store.settings(), "camera_folder": clinic.camera_folder.path}
    chosen |= {"protocol": clinic.store.protocols.get(), "protocol_versions": clinic.store.protocols.versions()}
    return page(clinic, "settings.html", **chosen, **_learning_state(clinic), **backups.state_of(clinic))


@router.post("/settings")
def change(clinic: TheClinic, changes: dict[str, str | bool]) -> dict[str, str]:
    clinic.store.change_settings(**changes)
    return go("/settings", gettext("Settings saved."))


@router.post("/settings/pairing")
def pairing(request: Request, choice: AddressChoice | None = None) -> dict[str, str]:
    made = pairing_for(request)
    return parts("parts/pairing.html", pairing=made.at(choice.address) if made and choice else made)


@router.get("/learning")
def learning(clinic: TheClinic) -> dict[str, str]:
    return parts("parts/learning.html", **_learning_state(clinic))


@router.post("/learning")
def start_learning(clinic: TheClinic) -> dict[str, str]:
    def learn(progress: Progress) -> object:
        from umbo.research.adaptation import FEWEST_EARS, adapt_to_cases
        from umbo.research.datasets.cases import Case

        cases = [Case(path, label, patient=patient) for path, label, patient in clinic.store.learning_cases()]
        if len(cases) < FEWEST_EARS and (why := _why_so_few(clinic.store, len(cases), FEWEST_EARS)):
            raise UmboError(why)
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


def _why_so_few(store: Store, usable: int, fewest: int) -> str:
    """Empty unless diagnoses were left out because they may echo the model."""
    labelled = sum(label_of(ear) is not None for visit in store.visits.each() for ear in visit.ears)
    if labelled <= usable:
        return ""
    said = [
        gettext("Learning needs at least %(fewest)d ears, and %(usable)d can be used.", fewest=fewest, usable=usable),
        gettext(
            "Ears left out: %(count)d. Their diagnosis was made with the reading in view and no second person "
            "confirmed it, so it could teach the model its own mistakes.",
            count=labelled - usable,
        ),
        gettext("Ears that you diagnose while the reading is hidden will count.")
        if store.settings().hide_reading
        else gettext(
            'If you work alone, tick "Hide the reading" above. Ears that you diagnose from then on will count.'
        ),
    ]
    return " ".join(said)


def _learning_state(clinic: Clinic) -> dict[str, object]:
    active = clinic.store.models.active()
    try:
        name = (clinic.given_model or load_model(active)).file.identity
    except UmboError:  # this page is the way back from a damaged model
        name = gettext("a file that cannot be opened")
    return {"job": clinic.learning, "model": name, "given": clinic.given_model, "is_adapted": active is not None}
