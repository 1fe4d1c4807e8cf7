"""Prepare the next items while the caller works on this one."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def read_ahead(items: Iterator[Item], count: int) -> Iterator[Iterator[Item]]:
    """The same items and errors in the same order, drawn on another thread. None may not be an item.

    On leaving, that thread has ended, so whatever it read from may be closed.
    """
    thread = ThreadPoolExecutor(1)

    def drawn() -> Iterator[Item]:
        pending = deque(thread.submit(next, items, None) for _ in range(count))
        while (item := pending.popleft().result()) is not None:
            pending.append(thread.submit(next, items, None))
            yield item

    try:
        yield drawn()
    finally:
        thread.shutdown(cancel_futures=True)
