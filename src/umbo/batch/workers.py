"""Map work over an executor whose workers may die, and find the item that kills them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from umbo.batch.sidecar import Sidecar
from umbo.parallel import Item, Result, look_ahead

_WAKE_S = 0.25  # on Windows, Ctrl-C does not end a wait


@dataclass(frozen=True, slots=True)
class Workers:
    executor: Executor
    death: type[Exception]
    """What work raises when its worker has died."""
    ahead: Callable[[], int]
    """How many items to hand out beyond the one that is awaited."""

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], if_fatal: Callable[[Item], Result]
    ) -> Iterator[Result]:
        """In order. A death takes bystanders with it, so only an item that also kills when alone is fatal."""
        pending: deque[tuple[Item, Future[Result]]] = deque()

        def oldest() -> Result:
            item, future = pending.popleft()
            if self._died(future):
                for _, other in pending:
                    _await(other)
                future = self.executor.submit(work, item)
            return if_fatal(item) if self._died(future) else future.result()

        for item in items:
            pending.append((item, self.executor.submit(work, item)))
            while pending and (len(pending) > self.ahead() or pending[0][1].done()):
                yield oldest()
        while pending:
            yield oldest()

    def _died(self, future: Future[Any]) -> bool:
        _await(future)
        return isinstance(future.exception(), self.death)


@contextmanager
def local_workers() -> Iterator[Workers]:
    with Sidecar() as executor:
        yield Workers(executor, BrokenExecutor, look_ahead)


def _await(future: Future[Any]) -> None:
    while not future.done():
        wait([future], _WAKE_S)
