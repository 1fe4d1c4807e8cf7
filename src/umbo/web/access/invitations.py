"""The keys in sign-in links. Those issued here live in memory, so none outlasts the server."""

import hashlib
import math
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from umbo.web.access.grants import Grant
from umbo.web.access.visitors import Visitor

_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike, since a second room types its link


@dataclass(frozen=True, slots=True)
class Invitation:
    grant: Grant
    lifetime_s: float = math.inf
    once: bool = False
    is_for: Callable[[Visitor], bool] = lambda visitor: True


class Invitations:
    def __init__(
        self,
        clock: Callable[[], float] = time.time,  # a monotonic clock stops while a laptop sleeps
        lasting: Callable[[str], Grant | None] | None = None,
    ) -> None:
        """`lasting` knows the keys that the app itself keeps."""
        self._lasting = lasting
        self._clock = clock
        self._lock = threading.Lock()
        self._open: dict[bytes, tuple[Invitation, float]] = {}

    def issue(self, invitation: Invitation, *, letters: int = 28) -> str:
        """A new key, of almost five bits a letter."""
        key = "".join(secrets.choice(_LETTERS) for _ in range(letters))
        now = self._clock()
        with self._lock:
            self._open = {digest: entry for digest, entry in self._open.items() if entry[1] > now}
            self._open[_digest(key)] = invitation, now + invitation.lifetime_s
        return key

    def redeem(self, key: str, visitor: Visitor) -> Grant | None:
        if self._lasting and (grant := self._lasting(key)):
            return grant
        digest = _digest(key)
        with self._lock:
            invitation, expires = self._open.get(digest, (None, 0.0))
            if invitation is None or expires <= self._clock() or not invitation.is_for(visitor):
                return None
            if invitation.once:
                del self._open[digest]
            return invitation.grant


def _digest(key: str) -> bytes:
    """Keys are looked up by hash, so the time that a wrong one takes tells nothing."""
    return hashlib.sha256(key.lower().encode()).digest()
