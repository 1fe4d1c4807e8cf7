"""A list that lives in a temporary file once it is long, so that memory does not grow with an archive."""

import os
import pickle
import weakref
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

Item = TypeVar("Item")

_IN_MEMORY_BYTES = 100_000


class Spool(Generic[Item]):
    """For one thread at a time, which may have several passes under way."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 - it lives as long as the spool
        weakref.finalize(self, self._file.close)
        self._count = 0
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        self._file.seek(0, os.SEEK_END)
        pickle.dump(item, self._file)
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        position = 0
        for _ in range(self._count):
            self._file.seek(position)
            item = pickle.load(self._file)
            position = self._file.tell()
            yield item
