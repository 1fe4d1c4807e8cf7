"""Who uses the records: accounts and their roles, the devices that they use, and the log of what they did."""

from umbo.clinic.people.accounts import Account, Accounts, Actor, NotAllowedError, Role, Team
from umbo.clinic.people.devices import Device, Devices
from umbo.clinic.people.log import Deed, Log
from umbo.clinic.people.sign_ins import SignIns

__all__ = [
    "Account",
    "Accounts",
    "Actor",
    "Deed",
    "Device",
    "Devices",
    "Log",
    "NotAllowedError",
    "Role",
    "SignIns",
    "Team",
]
