"""Seal a backup in the age format, a piece at a time, and open it again."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import IO

import pyrage
from pyrage.x25519 import Identity, Recipient

from umbo.clinic.records.backup_settings import BackupSettings, PublicKey, changing
from umbo.clinic.records.errors import RecordError
from umbo.clinic.records.patient import now
from umbo.clinic.records.recovery_key import read_key
from umbo.language import gettext

_MAGIC = b"age-encryption.org/"
_BUFFER = 1 << 20


class WrongKeyError(Exception):
    """The file was sealed for other keys."""


class BrokenSealError(Exception):
    """The file was cut short or altered."""


def make_key(data: Path) -> Identity:
    """To be shown once. It seals nothing until `confirm_key` has it back."""
    key = Identity.generate()
    with changing(data) as settings:
        settings.waiting_key = PublicKey(recipient=str(key.to_public()), made_at=now())
    return key


def forget_waiting_key(data: Path) -> None:
    with changing(data) as settings:
        settings.waiting_key = None


def confirm_key(data: Path, typed: str) -> None:
    """Put the waiting key in force. Doing so twice does no harm."""
    recipient = str(read_key(typed).to_public())
    with changing(data) as settings:
        expected = settings.waiting_key or settings.key
        if expected is None or expected.recipient != recipient:
            raise RecordError(gettext("This is another key than the one that Umbo showed last."))
        put_in_force(settings, expected)


def put_in_force(settings: BackupSettings, key: PublicKey) -> None:
    if settings.key != key:
        settings.daily.written_at = None  # the drive holds nothing that this key opens
        settings.last_good_at = None if settings.key else settings.last_good_at
    settings.key, settings.waiting_key = key, None
    settings.own_identity = settings.own_identity or str(Identity.generate())


def own_identities(settings: BackupSettings) -> list[Identity]:
    return [Identity.from_str(settings.own_identity)] if settings.own_identity else []


def is_sealed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


@contextmanager
def sealing(file: IO[bytes], settings: BackupSettings) -> Iterator[IO[bytes]]:
    """A stream whose bytes reach `file` sealed. pyrage wants to read its input, so it reads a pipe, in a thread."""
    assert settings.key
    recipients = [Recipient.from_str(settings.key.recipient), *(own.to_public() for own in own_identities(settings))]
    faults: list[OSError] = []  # pyrage keeps only their text

    def write(sealed: bytes) -> int:
        try:
            return file.write(sealed)
        except OSError as fault:
            faults.append(fault)
            raise

    def seal() -> None:
        with os.fdopen(outlet, "rb", _BUFFER) as plain:
            pyrage.encrypt_io(plain, SimpleNamespace(write=write, flush=lambda: None), recipients)

    outlet, inlet = os.pipe()
    try:
        with ThreadPoolExecutor(1) as thread, os.fdopen(inlet, "wb", _BUFFER) as plain:
            sealed = thread.submit(seal)
            yield plain
        sealed.result()
    finally:
        if faults:
            raise faults[0]  # the cause of the broken pipe


def unseal(path: Path, identities: Sequence[Identity], write: Callable[[bytes], int]) -> None:
    with path.open("rb", _BUFFER) as file:
        try:
            pyrage.decrypt_io(file, SimpleNamespace(write=write, flush=lambda: None), identities)
        except pyrage.DecryptError as error:
            raise (WrongKeyError if "No matching keys" in str(error) else BrokenSealError) from error
        except OSError as error:
            if error.errno is None:  # age's own, as against the disk's
                raise BrokenSealError from error
            raise
