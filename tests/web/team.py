"""A clinic with an owner, a clinician and an examiner."""

from argon2 import PasswordHasher

from umbo.clinic.people import Account, Role

PASSWORD = "correct horse"
NAMES = {Role.OWNER: "Olga", Role.CLINICIAN: "Clément", Role.EXAMINER: "Esi"}


def hash_quickly(monkeypatch):
    monkeypatch.setattr("umbo.clinic.people.accounts._HASHER", PasswordHasher(1, 8, 1))


def add_team(clinic):
    owner, clinician, examiner = (Account.new(name, role, PASSWORD) for role, name in NAMES.items())
    clinic.accounts.switch_on(owner, clinician)
    clinic.accounts.add(examiner)
    return {account.role: account for account in (owner, clinician, examiner)}


def try_password(client, account, password=PASSWORD):
    return client.post("/me/sign-in", json={"account": account.id, "password": password})


def become(client, account):
    try_password(client, account).raise_for_status()
    return client
