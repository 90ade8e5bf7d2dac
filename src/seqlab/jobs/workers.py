"""Gets a job's chunks worked on, by threads or by a Dask cluster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from seqlab.base.batching import batches
from seqlab.document import Source
from seqlab.formats.tables.chunks import CHUNK_BYTES, Chunk, Position, Step
from seqlab.formats.tables.encoders import Encoder
from seqlab.jobs.pipeline import in_order
from seqlab.jobs.work import Work

if TYPE_CHECKING:
    from seqlab.jobs.cluster import Cluster

_FIRST_CHUNKS = 2
_CHUNKS_AHEAD = 4  # for each thread, to carry it over a slow write
_CHUNKS_IN_A_TASK = 12  # a task costs Dask milliseconds, and it warns of one past 10 MB


class Result(NamedTuple):
    content: Any
    notes: int
    bad: list[str]
    failures: Sequence[tuple[str, str]]
    types: Sequence[str]
    losses: Counter[str]
    aside: bytes
    warnings: Sequence[tuple[Source, str]]


class Mark(NamedTuple):
    """A step without its chunk, which can then be freed."""

    size: int
    position: Position
    stored: int


class Task(NamedTuple):
    """All that is done to a chunk between reading and writing."""

    work: Work
    encoder: Encoder
    skip_bad: bool

    def result(self, chunk: Chunk, threads: int = 1) -> Result:
        batch = chunk.load()
        batch = batch if self.skip_bad else batch.up_to_bad()
        if self.work.of_spans and self.encoder.takes_columns:  # no object need then be made for a span
            batch = batch.as_columns(with_spans=False)
        done, losses = self.work(batch, threads), Counter[str]()
        content = self.encoder.encode(done.batch, losses)
        bad = [row.message for row in batch.bad]
        return Result(content, batch.num_notes, bad, done.failures, done.types, losses, done.aside, batch.warnings)

    def results(self, chunks: Sequence[Chunk]) -> list[Result]:
        return list(map(self.result, chunks))


Results = Generator[tuple[Mark, Result], None, None]


def on_threads(task: Task, steps: Iterator[Step], threads: int) -> Results:
    # A short job ends here, with all the threads on each of its chunks and no time spent on starting a pool.
    for _ in range(_FIRST_CHUNKS):
        if (step := next(steps, None)) is None:
            return
        yield Mark(*step[1:]), task.result(step.chunk, threads)
    del step
    from concurrent.futures import ThreadPoolExecutor

    def submitted(step: Step) -> tuple[Mark, int, Any]:
        share = max(1, min(threads, step.size // (2 * CHUNK_BYTES)))  # a file of columns may be one long document
        return Mark(*step[1:]), step.size, pool.submit(task.result, step.chunk, share)

    def has_room(count: int, size: int) -> bool:
        ahead = _CHUNKS_AHEAD * (threads + 1)
        return count <= threads or (count < ahead and size < ahead * CHUNK_BYTES)

    pool = ThreadPoolExecutor(threads, "seqlab-worker")
    try:
        yield from in_order(map(submitted, steps), has_room)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def on_cluster(task: Task, steps: Iterator[Step], cluster: Cluster, chunk_bytes: int) -> Results:
    submit = cluster.shared(task.results)

    def submitted(group: Sequence[Step]) -> tuple[list[Mark], int, Any]:
        return [Mark(*step[1:]) for step in group], 0, submit([step.chunk for step in group])

    groups = batches(steps, lambda step: step.size, 1, _CHUNKS_IN_A_TASK * chunk_bytes)
    for marks, results in in_order(map(submitted, groups), lambda count, _: count < 2 * cluster.threads + 2):
        yield from zip(marks, results, strict=True)
