"""An installation's secret keys, and the address that is their public half."""

import re
from base64 import b32decode, b32encode
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pyrage import RecipientError, x25519

from umbo.clinic.records import Store, rows
from umbo.errors import UmboError
from umbo.language import gettext

_SETTING = "exchange_keys"  # in the database, so that every backup has them
_ADDRESS = re.compile(r"umbo1([a-z0-9]{58})([a-z2-7]{56})")
_KEY_BYTES, _CHECKSUM_BYTES = 32, 3


@dataclass(frozen=True, slots=True)
class Address:
    recipient: str
    """In age's own spelling, to which a file is encrypted."""
    signer: bytes
    """The Ed25519 key that checks a file's signature."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Capitals, spaces, hyphens and line breaks, which messengers and people add, do not count."""
        if found := _ADDRESS.fullmatch(re.sub(r"[\W_]", "", text).lower()):
            address = cls(f"age1{found[1]}", b32decode(found[2], casefold=True)[:_KEY_BYTES])
            with suppress(RecipientError):
                if str(address) == found[0] and x25519.Recipient.from_str(address.recipient):
                    return address
        raise UmboError(
            gettext('This is not a whole address, or it has a slip. Copy it again, from "umbo1" to its end.')
        )

    def __str__(self) -> str:
        checksum = sha256(self.recipient.encode() + self.signer).digest()[:_CHECKSUM_BYTES]
        return f"umbo1{self.recipient.removeprefix('age1')}{b32encode(self.signer + checksum).decode().lower()}"

    @property
    def ending(self) -> str:
        """Enough to tell a clinic's few addresses apart."""
        return f"…{str(self)[-8:]}"

    @property
    def verifier(self) -> Ed25519PublicKey:
        return Ed25519PublicKey.from_public_bytes(self.signer)


@dataclass(frozen=True, slots=True)
class Keys:
    identity: x25519.Identity = field(repr=False, default_factory=x25519.Identity.generate)
    signing: Ed25519PrivateKey = field(repr=False, default_factory=Ed25519PrivateKey.generate)

    @property
    def address(self) -> Address:
        return Address(str(self.identity.to_public()), self.signing.public_key().public_bytes_raw())


def stored_keys(store: Store) -> Keys | None:
    with store.database.reading() as connection:
        stored = rows.load_setting(connection, _SETTING, None)
    if stored is None:
        return None
    signing = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(stored["ed25519"]))
    return Keys(x25519.Identity.from_str(stored["age"]), signing)


def own_keys(store: Store) -> Keys:
    """Made when they are first needed, and never again."""
    while (keys := stored_keys(store)) is None:
        new = Keys()
        with store.database.writing() as connection:
            made = {"age": str(new.identity), "ed25519": new.signing.private_bytes_raw().hex()}
            rows.write_setting(connection, _SETTING, rows.load_setting(connection, _SETTING, made))
    return keys
