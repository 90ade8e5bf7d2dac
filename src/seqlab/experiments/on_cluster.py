"""An executor for `tune` that runs its jobs on a Dask cluster."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import NamedTuple

from seqlab.experiments.jobs import FoldJob
from seqlab.jobs.cluster import Cluster, Pending
from seqlab.scoring import Score

Run = Callable[[FoldJob], list[Score]]

_ALONE = threading.Lock()  # for the learners that are not thread-safe


class _Jobs(list[tuple[Run, FoldJob]]):
    def __call__(self, number: int) -> list[Score]:
        run, job = self[number]
        with contextlib.nullcontext() if job.learner.is_thread_safe else _ALONE:
            return run(job)


class ClusterExecutor:
    """Holds the jobs back until a result is wanted. Sent together, they share one copy of the corpus."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._held = _Jobs()
        self._sent: list[Pending] = []

    def submit(self, function: Run, job: FoldJob, /) -> _Ticket:
        self._held.append((function, job))
        return _Ticket(self, len(self._sent) + len(self._held) - 1)

    def pending(self, number: int) -> Pending:
        if self._held:
            held, self._held = self._held, _Jobs()
            self._sent += map(self._cluster.shared(held), range(len(held)))
        return self._sent[number]


class _Ticket(NamedTuple):
    executor: ClusterExecutor
    number: int

    def result(self) -> list[Score]:
        scores: list[Score] = self.executor.pending(self.number).result()
        return scores

    def cancel(self) -> None:
        """Dask drops what is left when the client goes."""
