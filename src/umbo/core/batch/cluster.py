"""The workers of a Dask cluster. Only this module imports Dask."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache

from umbo.core.batch.workers import Workers
from umbo.errors import UmboError, UsageError

_CONNECT_S = 10
_FIRST_WORKER_S = 120
_AHEAD = 16  # for each thread, so that one long clip leaves no worker idle
_RECOUNT_S = 10  # workers may join and leave


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm.addressing import get_address_host_port
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise UmboError('A cluster needs the cluster extra. In Umbo\'s folder, run: pip install ".[cluster]"') from None
    try:
        get_address_host_port(address)  # a client that is given nonsense takes long to give up
    except ValueError:
        raise UsageError(f'"{address}" is not a scheduler\'s address. Give one such as tcp://host:8786.') from None
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except TypeError as error:
        if not address.startswith("tls://"):
            raise
        raise UsageError(f"Dask's configuration lacks the certificates for {address}: {error}") from None
    except OSError:
        raise UmboError(f"No Dask scheduler answers at {address}. Check the address, and that it runs.") from None

    @lru_cache(maxsize=1)
    def ahead(_period: float) -> int:
        return _AHEAD * max(1, sum(client.nthreads().values()))

    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError:
            raise UmboError(f"The scheduler at {address} has no workers. Start one: dask worker {address}") from None
        try:
            yield Workers(client.get_executor(pure=False), KilledWorker, lambda: ahead(time.monotonic() // _RECOUNT_S))
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise UmboError(f"The scheduler at {address} was lost. Start it, and run the command again.") from error
