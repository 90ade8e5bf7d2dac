"""Runs functions on a Dask cluster. Dask schedules them, and runs them again if a worker dies."""

from __future__ import annotations

import concurrent.futures
import contextlib
import logging
import os
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from seqlab import __version__
from seqlab.base.extras import require
from seqlab.base.logging import logger
from seqlab.errors import SeqlabError

distributed = require("distributed", "--scheduler", install="'dask[distributed]'")

LOCAL = "local"
_PATIENCE_SECONDS = 5
_LARGE_BYTES = 1 << 16
_LOCAL_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}

_UNSEALING = threading.Lock()


class _Sealed:
    """A pickle that only its receiver opens, so that the scheduler does no work on it and no log can quote it."""

    def __init__(self, value: Any) -> None:
        large: list[memoryview] = []

        def is_small(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes >= _LARGE_BYTES:
                large.append(buffer.raw())
            return buffer.raw().nbytes < _LARGE_BYTES

        head = pickle.dumps(value, 5, buffer_callback=is_small)
        # As arrays, the frames are sent without a copy, but each costs a read of its own.
        self._frames = [np.frombuffer(frame, np.uint8) for frame in (memoryview(head), *large)]

    def opened(self) -> Any:
        return pickle.loads(self._frames[0].data, buffers=[frame.data for frame in self._frames[1:]])


class _Shared(distributed.WorkerPlugin):  # type: ignore[name-defined,misc]
    """A function that Dask sends once to each worker, also to one that joins later."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._version, self._sealed = __version__, _Sealed(function)
        self._function: Callable[[Any], Any] | None = None

    def function(self) -> Callable[[Any], Any]:
        if self._version != __version__:
            raise SeqlabError(f"a worker has seqlab {__version__}, but this is {self._version}")
        with _UNSEALING:
            if self._function is None:
                self._function = self._sealed.opened()
        return self._function


class _Withdrawal(distributed.SchedulerPlugin):  # type: ignore[name-defined,misc]
    """Takes a model and a key off the cluster when their client has gone, even if it was killed."""

    def __init__(self, client: str, name: str) -> None:
        self._client, self._name = client, name

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self._name)
            if self._name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self._name)


def _run(name: str, argument: _Sealed) -> _Sealed:
    """Calls a shared function. An error is returned: a worker would log a raised one, which may quote a note."""
    try:
        return _Sealed((distributed.get_worker().plugins[name].function()(argument.opened()), None))
    except (SeqlabError, MemoryError) as error:
        return _Sealed((None, error))
    except Exception as error:
        return _Sealed(
            (None, SeqlabError(f"a worker raised {type(error).__name__}; run without --scheduler to see why"))
        )


class Pending:
    def __init__(self, cluster: Cluster, future: Any) -> None:
        self._cluster, self._future = cluster, future

    def result(self) -> Any:
        is_done = threading.Event()
        with _failures_named():
            self._future.add_done_callback(lambda _: is_done.set())
            self._cluster.count_threads()
            while not self._future.done() and not is_done.wait(_PATIENCE_SECONDS):
                self._cluster.count_threads()
            value, error = self._future.result().opened()
        if error is not None:
            raise error
        return value


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._counted = -float("inf")
        self.threads = 1
        """The number of threads of all the workers, when they were last counted."""
        self.count_threads()

    def count_threads(self) -> None:
        if time.monotonic() - self._counted < _PATIENCE_SECONDS:
            return
        before, self.threads, self._counted = self.threads, sum(self._client.nthreads().values()), time.monotonic()
        if before and not self.threads:
            logger.warning("The cluster has no workers; the job waits until one joins")

    def shared(self, function: Callable[[Any], Any]) -> Callable[[Any], Pending]:
        """Sends the function, with all that it holds, to each worker once. What it returns submits one call."""
        name = f"seqlab-{os.urandom(8).hex()}"
        with _failures_named():
            self._client.register_plugin(_Withdrawal(self._client.id, name), name=name)
            self._client.register_plugin(_Shared(function), name=name)

        def submit(argument: Any) -> Pending:
            with _failures_named():
                key = f"seqlab-{os.urandom(16).hex()}"
                return Pending(self, self._client.submit(_run, name, _Sealed(argument), key=key))

        return submit


@contextlib.contextmanager
def _failures_named() -> Iterator[None]:
    try:
        yield
    except distributed.KilledWorker:
        raise SeqlabError("workers died again and again on the same task; they may need more memory") from None
    except (concurrent.futures.CancelledError, distributed.client.ClosedClientError, OSError):
        raise SeqlabError("the connection to the Dask scheduler was lost") from None
    except ImportError as error:
        raise SeqlabError(f"the scheduler and each worker need seqlab installed ({error})") from None


@contextlib.contextmanager
def connected(scheduler: str, workers: int) -> Iterator[Cluster]:
    """Connects to `scheduler`, which is an address, or "local" for that many worker processes on this machine."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")  # one note may be large
        for name in ("distributed", "distributed.client"):  # what goes wrong gets one message of ours
            logging.getLogger(name).setLevel(logging.CRITICAL)
        address = _local(stack, workers) if scheduler == LOCAL else scheduler
        try:
            client = stack.enter_context(distributed.Client(address, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SeqlabError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        yield Cluster(client)


def _local(stack: contextlib.ExitStack, workers: int) -> Any:
    require("cryptography", "--scheduler local")
    stack.enter_context(require("dask", "--scheduler").config.set(_LOCAL_SETTINGS))
    # Without TLS, any user of this machine could connect, read the notes and run code as this user.
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        security=True,
        dashboard_address=None,
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )
    return stack.enter_context(cluster)
