"""A protocol's file, which is TOML, checked as it is loaded."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from umbo.core.protocol.rules import Protocol
from umbo.errors import UsageError
from umbo.language import gettext

LARGEST_BYTES = 200_000


class ProtocolError(UsageError):
    """A protocol that cannot be used. No other is used in its place."""


def default_text() -> str:
    return Path(__file__).with_name("default.toml").read_text(encoding="utf-8")


@cache
def default_protocol() -> Protocol:
    return parse_protocol(default_text(), "default.toml")


def load_protocol(path: str | os.PathLike[str] | None) -> Protocol:
    """The default, without a path."""
    if path is None:
        return default_protocol()
    try:
        with Path(path).open("rb") as file:
            return parse_protocol(file.read(LARGEST_BYTES + 1), os.fspath(path))
    except OSError as error:
        raise _refused(os.fspath(path), error.strerror or str(error)) from None


def parse_protocol(content: str | bytes, name: str) -> Protocol:
    if len(content) > LARGEST_BYTES:
        raise _refused(name, f"it is over {LARGEST_BYTES // 1000} kB")
    try:
        written = tomllib.loads((content.decode() if isinstance(content, bytes) else content).removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise _refused(name, "save it as UTF-8 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _refused(name, str(error)) from None
    try:
        return Protocol.model_validate(written)
    except ValidationError as error:
        raise _refused(name, _first_fault(error, written)) from None


def _refused(name: str, cause: str) -> ProtocolError:
    return ProtocolError(gettext('The protocol "%(name)s" cannot be used: %(cause)s.', name=name, cause=cause))


def _first_fault(error: ValidationError, written: dict[str, Any]) -> str:
    """Such as 'rule "wax", then 1, within_days: ...'. A misspelt key comes first, since it also leaves one missing."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place: list[str] = []
    for part in fault["loc"]:
        if isinstance(part, str):
            place.append(part)
        elif place == ["rule"] and isinstance(rule := written["rule"][part], dict) and "id" in rule:
            place[-1] += f' "{rule["id"]}"'
        else:
            place[-1] += f" {part + 1}"
    cause = {
        "extra_forbidden": "there is no such key",
        "missing": "this key is missing",
        "too_short": "the list is empty",
        "tuple_type": "write a list, in square brackets",
        "value_error": fault["msg"].removeprefix("Value error, "),
    }.get(fault["type"], f"{fault['msg'].replace('Input should', 'it should')}, not {fault['input']!r:.60}")
    return f"{', '.join(place)}: {cause}" if place else cause
