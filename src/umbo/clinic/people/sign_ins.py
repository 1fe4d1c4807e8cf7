"""Who is signed in on each device. It is kept in memory alone, so stopping Umbo locks every screen."""

import math
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from umbo.clinic.people.accounts import Account, NotAllowedError, Team
from umbo.language import gettext

_FREE_TRIES = 3
_LONGEST_WAIT_S = 300


class WrongPasswordError(NotAllowedError):
    pass


@dataclass(slots=True)
class _SignIn:
    token: str
    account: Account
    active_s: float


class SignIns:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock  # a monotonic one stops while a laptop sleeps
        self._by_device: dict[str, _SignIn] = {}
        self._failures: dict[tuple[str, str], tuple[int, float]] = {}
        self._checking = threading.Lock()  # so that guesses sent together still count one by one

    def check(self, account: Account, password: str, source: str) -> None:
        """Each wrong password doubles the wait, for that person at that source alone. A new password ends it."""
        key = account.password_hash, source
        with self._checking:
            count, failed_s = self._failures.get(key, (0, 0.0))
            wait_s = min(2 ** (count - _FREE_TRIES + 1), _LONGEST_WAIT_S) - abs(self.clock() - failed_s)
            if count >= _FREE_TRIES and wait_s > 0:
                raise NotAllowedError(
                    gettext("Too many wrong passwords. Try again in %(seconds)d s.", seconds=math.ceil(wait_s))
                )
            if not (account.role and account.has_password(password)):
                self._failures[key] = count + 1, self.clock()
                raise WrongPasswordError(gettext("The password is wrong."))
            self._failures.pop(key, None)

    def begin(self, device_id: str, account: Account) -> str:
        """In place of whoever was signed in there. Returns the token that the browser must show."""
        sign_in = self._by_device[device_id] = _SignIn(secrets.token_urlsafe(32), account, self.clock())
        return sign_in.token

    def end(self, device_id: str) -> None:
        self._by_device.pop(device_id, None)

    def holds(self, device_id: str, token: str) -> bool:
        sign_in = self._by_device.get(device_id)
        return sign_in is not None and secrets.compare_digest(sign_in.token.encode(), token.encode())

    def account_on(self, device_id: str, team: Team) -> Account | None:
        """As it is now. A sign-in ends when it is idle, and when its person is removed or gets a new password."""
        if (sign_in := self._by_device.get(device_id)) is None:
            return None
        account = team.get(sign_in.account.id)
        if account.role and account.password_hash == sign_in.account.password_hash and self.left_s(device_id, team):
            return account
        self.end(device_id)
        return None

    def left_s(self, device_id: str, team: Team) -> float:
        sign_in = self._by_device.get(device_id)
        return max(team.idle_minutes * 60 - abs(self.clock() - sign_in.active_s), 0) if sign_in else 0

    def note_activity(self, device_id: str) -> None:
        if sign_in := self._by_device.get(device_id):
            sign_in.active_s = self.clock()
