"""Why a file cannot be opened, in the user's words."""

import errno
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from PIL.Image import DecompressionBombError

from umbo.errors import UmboError
from umbo.language import N_, gettext

AUDIO_ONLY = N_("The file holds audio only, and no picture.")
TRUNCATED = N_("The file is truncated: its end is missing. Copy it from the device again.")
DAMAGED = N_("The file is truncated or damaged. Copy it from the device again.")

# What each library raises on bad bytes, besides exception classes of its own.
_BAD_DATA = (OSError, EOFError, SyntaxError, ValueError, OverflowError, struct.error, zlib.error)
_COMPLAINTS: dict[str, tuple[type[Exception], ...]] = {
    "av": (),
    "PIL": (*_BAD_DATA, RuntimeError),
    "pi_heif": (*_BAD_DATA, RuntimeError),
    "pydicom": (*_BAD_DATA, RuntimeError, StopIteration),
}


class MediaError(UmboError):
    """A file that gives no frames. The message names the cause and leaves the path to the caller."""


class OwnFaultError(MediaError):
    """The cause lies in Umbo or a library that it uses, so the file may be sound."""


@contextmanager
def decoding() -> Iterator[None]:
    """Turn any failure into a MediaError. Only a decoder's complaint about the bytes is blamed on the file."""
    try:
        yield
    except MediaError:
        raise
    except (DecompressionBombError, MemoryError) as error:
        raise MediaError(gettext("The picture is too large: decoding it would pass the memory limit.")) from error
    except Exception as error:
        if _is_complaint(error):
            raise MediaError(gettext(TRUNCATED if "truncated" in str(error).lower() else DAMAGED)) from error
        if isinstance(error, OSError) and error.errno:
            raise unreadable(error) from error
        raise OwnFaultError(
            gettext("Umbo failed on this file, through a fault of its own: %(error)s", error=repr(error))
        ) from error


def unreadable(error: OSError) -> MediaError:
    return MediaError(gettext("The file cannot be read: %(cause)s.", cause=error.strerror))


def _is_complaint(error: Exception) -> bool:
    if _package(type(error).__module__) in _COMPLAINTS:
        return not isinstance(error, LookupError)  # FFmpeg lacks a demuxer, a decoder or an option
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.EINVAL  # a seek to a damaged offset
    packages = [_package(frame.f_globals.get("__name__", "")) for frame, _ in walk_tb(error.__traceback__)]
    raiser = next(package for package in reversed(packages) if package == "umbo" or package in _COMPLAINTS)
    if raiser == "pydicom" and isinstance(error, AttributeError):
        return error.name is None or error.name[0].isupper()  # a missing element, and no missing method
    return isinstance(error, _COMPLAINTS.get(raiser, ()))


def _package(module: str) -> str:
    return module.partition(".")[0]
