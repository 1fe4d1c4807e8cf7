"""The owner's page of accounts and devices, and each person's own signing in, locking and password."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from umbo.clinic.people import Account, Actor, Deed, NotAllowedError, Role
from umbo.clinic.people.accounts import SHORTEST_PASSWORD, check_repeated
from umbo.clinic.people.sign_ins import WrongPasswordError
from umbo.clinic.records import RecordError
from umbo.clinic.records.patient import Line
from umbo.language import gettext
from umbo.web.access import visitor_of
from umbo.web.acting import TheActor, cookie_name, grant_of
from umbo.web.clinic import Clinic, TheClinic
from umbo.web.rendering import go, page

router = APIRouter()

Password = Annotated[str, Field(max_length=1000)]


class SigningIn(BaseModel):
    account: str
    password: Password


class NewPassword(BaseModel):
    password: Password
    new: Password
    again: Password


class NewPerson(BaseModel):
    name: Line
    role: Role
    password: Password


class FirstTwo(NewPerson):
    own_name: Line
    own_password: Password
    again: Password


class AccountChange(BaseModel):
    role: Role | None
    password: Password = ""


class Idling(BaseModel):
    minutes: int = Field(ge=1, le=120)


@router.post("/me/sign-in")
def sign_in(clinic: TheClinic, actor: TheActor, request: Request, response: Response, said: SigningIn) -> None:
    account = actor.team.get(said.account)
    _check(clinic, request, account, said.password)
    _begin(clinic, request, response, account)


@router.post("/me/lock")
def lock(clinic: TheClinic, request: Request) -> None:
    clinic.sign_ins.end(grant_of(request).device)


@router.get("/me/state")
def state(clinic: TheClinic, actor: TheActor, request: Request) -> dict[str, object]:
    """Who is signed in, and for how much longer if they stay idle. See static/js/lock.js."""
    return {"person": actor.name, "left_s": clinic.sign_ins.left_s(grant_of(request).device, actor.team)}


@router.post("/me/activity")
def note_activity(clinic: TheClinic, actor: TheActor, request: Request) -> dict[str, object]:
    clinic.sign_ins.note_activity(grant_of(request).device)
    return state(clinic, actor, request)


@router.get("/me")
def own_account(clinic: TheClinic, actor: TheActor) -> Response:
    _account_of(actor)
    return page(clinic, "people/me.html", shortest=SHORTEST_PASSWORD)


@router.post("/me/password")
def change_password(
    clinic: TheClinic, actor: TheActor, request: Request, response: Response, said: NewPassword
) -> dict[str, str]:
    account = _account_of(actor)
    check_repeated(said.new, said.again)
    _check(clinic, request, account, said.password)
    clinic.accounts.set_password(account.id, said.new)
    clinic.log.add(Deed.PASSWORD_SET, actor, detail=account.id)
    _begin(clinic, request, response, clinic.accounts.team().get(account.id))
    return go("/me", gettext("The password is changed."))


@router.get("/people")
def people(clinic: TheClinic, actor: TheActor, request: Request) -> Response:
    devices = [(device, clinic.sign_ins.account_on(device.id, actor.team)) for device in clinic.devices.all()]
    shown = {"devices": devices, "own_device": grant_of(request).device, "shortest": SHORTEST_PASSWORD}
    return page(clinic, "people/people.html", team=actor.team, Role=Role, **shown)


@router.post("/people/switch-on")
def switch_on(clinic: TheClinic, request: Request, response: Response, said: FirstTwo) -> dict[str, str]:
    if not visitor_of(request.scope).may_be_owner:  # or any paired phone could take the clinic over
        raise NotAllowedError(gettext("Only the computer that runs Umbo can switch accounts on."))
    check_repeated(said.own_password, said.again)
    owner = Account.new(said.own_name, Role.OWNER, said.own_password)
    second = Account.new(said.name, said.role, said.password)
    clinic.accounts.switch_on(owner, second)
    for account in (owner, second):
        _log_role(clinic, Actor(account=owner), account)
    _begin(clinic, request, response, owner)
    return go("/people", gettext("Accounts are switched on. Everyone now signs in with a password."))


@router.post("/people")
def add(clinic: TheClinic, actor: TheActor, said: NewPerson) -> dict[str, str]:
    account = Account.new(said.name, said.role, said.password)
    clinic.accounts.add(account)
    _log_role(clinic, actor, account)
    return go("/people", gettext("Settings saved."))


@router.post("/people/accounts/{account_id}")
def change(clinic: TheClinic, actor: TheActor, account_id: str, said: AccountChange) -> dict[str, str]:
    changed = clinic.accounts.change(account_id, said.role, said.password)
    if changed.role != actor.team.get(account_id).role:
        _log_role(clinic, actor, changed)
    if said.password:
        clinic.log.add(Deed.PASSWORD_SET, actor, detail=changed.id)
    stays_owner = changed.role is Role.OWNER or changed.name != actor.name
    return go("/people" if stays_owner else "/", gettext("Settings saved."))


@router.post("/people/idle")
def lock_after(clinic: TheClinic, said: Idling) -> dict[str, str]:
    clinic.accounts.lock_after(said.minutes)
    return go("/people", gettext("Settings saved."))


@router.post("/people/devices/{device_id}/end")
def end_device(clinic: TheClinic, actor: TheActor, device_id: str) -> dict[str, str]:
    if device := clinic.devices.get(device_id):
        clinic.devices.end(device.id)
        clinic.log.add(Deed.DEVICE_ENDED, actor, detail=f"{device.browser} {device.address}".strip())
    return go("/people", gettext("The device is signed out. It needs a new link or pairing code."))


def _account_of(actor: Actor) -> Account:
    if actor.account is None:
        raise RecordError(gettext("Accounts are not switched on."))
    return actor.account


def _check(clinic: Clinic, request: Request, account: Account, password: str) -> None:
    """This computer is one source of guesses, since its printed link makes any number of devices."""
    try:
        clinic.sign_ins.check(account, password, grant_of(request).device if _is_remote(request) else "")
    except WrongPasswordError:
        clinic.log.add(Deed.WRONG_PASSWORD, Actor(), detail=account.id)
        raise


def _begin(clinic: Clinic, request: Request, response: Response, account: Account) -> None:
    """A new cookie each time, so that one copied from a shared browser is worthless to the next person."""
    device = grant_of(request).device
    token = clinic.sign_ins.begin(device, account)
    response.set_cookie(cookie_name(device), token, httponly=True, secure=_is_remote(request))
    clinic.devices.renew(device)
    clinic.log.add(Deed.SIGNED_IN, Actor(account=account))


def _is_remote(request: Request) -> bool:
    return request.scope["scheme"] == "https"


def _log_role(clinic: Clinic, actor: Actor, account: Account) -> None:
    clinic.log.add(Deed.ROLE_SET, actor, detail=f"{account.id} {account.role or ''}")
