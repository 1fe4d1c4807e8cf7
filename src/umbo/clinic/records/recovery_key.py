"""The recovery key: an age identity that is kept on paper, and never on a disk."""

import re

from pyrage import IdentityError
from pyrage.x25519 import Identity

from umbo.clinic.records.errors import RecordError
from umbo.language import gettext

PREFIX = "AGE-SECRET-KEY-1"
LETTERS = 58

_GROUP = 5
_LOOK_ALIKES = str.maketrans("OI1B", "0LL8")  # a key has none of the first four
_TYPED_PREFIX = re.compile(r".*AGESECRETKEY[1IL]")


def groups_of(key: Identity) -> list[str]:
    """What follows the prefix, as it is printed."""
    letters = str(key).removeprefix(PREFIX)
    return [letters[at : at + _GROUP] for at in range(0, len(letters), _GROUP)]


def letters_in(typed: str) -> str:
    """Case, spaces, hyphens, line breaks and the prefix do not count."""
    letters = re.sub(r"[\W_]", "", typed).upper()
    if prefix := _TYPED_PREFIX.match(letters):
        letters = letters[prefix.end() :]
    return letters.translate(_LOOK_ALIKES)


def read_key(typed: str) -> Identity:
    letters = letters_in(typed)
    if len(letters) != LETTERS:
        raise RecordError(
            gettext(
                "A recovery key has %(wanted)d letters and digits after %(prefix)s, and this one has %(count)d.",
                wanted=LETTERS,
                prefix=PREFIX,
                count=len(letters),
            )
        )
    try:
        return Identity.from_str(PREFIX + letters)
    except IdentityError:  # its checksum fails
        raise RecordError(gettext("The key has a typing mistake. Compare it with the paper.")) from None
