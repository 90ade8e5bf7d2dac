"""Times one side of a row on each shape."""

import gc
import logging
import math
import signal
import statistics
import subprocess
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from harness.processes import StoppedError, forked, peak_mb, processor_seconds, run_program, timed

# Further runs stop once the runs have taken this long. Growth is told from the usual and the tenfold input.
ENOUGH_SECONDS, ENOUGH_FOR_GROWTH = 0.1, 0.5


class Row(NamedTuple):
    """A side takes a `Corpus`, and returns a function to time, a command, or either of them in a `Judged`."""

    name: str
    usual_tokens: int
    ours: Callable
    peer: "Peer | None" = None
    skipped: tuple[str, ...] = ()
    """The shapes that mean nothing to it."""


class Peer(NamedTuple):
    name: str
    side: Callable


class Judged(NamedTuple):
    work: Callable | list
    quality: Callable
    """Takes what the work returned, and gives a figure of which more is better."""


class Timing(NamedTuple):
    seconds: float = math.nan
    peak_mb: float = math.nan
    quality: float = math.nan
    is_stopped: bool = False


def _once(side, corpus, limit, is_busy):
    """The seconds, a command's peak memory, and a function that judges the result."""
    job = side(corpus)
    work, quality = job if isinstance(job, Judged) else (job, lambda _: math.nan)
    if isinstance(work, list):
        run = run_program(work, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, limit=limit)
        return run["processor_seconds" if is_busy else "seconds"], run["peak_mb"], partial(quality, None)
    gc.freeze()  # or else a collection that making the input has earned would fall on the work
    signal.setitimer(signal.ITIMER_PROF, limit or 0)
    seconds, result = timed(work, clock=processor_seconds if is_busy else time.perf_counter)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return seconds, peak_mb(), partial(quality, result)


def _median(side, corpus, limit, bench):
    first, peak, judge = _once(side, corpus, limit, bench.is_busy)
    seconds, quality = [first], judge() if corpus.shape.name == "usual" else math.nan
    del judge  # it holds the result
    enough = ENOUGH_FOR_GROWTH if corpus.shape.name in ("usual", "tenfold") else ENOUGH_SECONDS
    while sum(seconds) < enough and len(seconds) < bench.repeats * (3 if first < 0.01 else 1):
        seconds.append(_once(side, corpus, limit, bench.is_busy)[0])
    return Timing(statistics.median(seconds), peak, quality)


def timings(side, tiny, corpora, limits, bench):
    """A Timing for each corpus, each from a process of its own. One that passes its limit in seconds is stopped."""

    def each():
        logging.disable(logging.WARNING)
        warnings.simplefilter("ignore")
        _once(side, tiny, None, True)  # the processes below inherit its imports
        for corpus, limit in zip(corpora, limits, strict=True):
            try:
                yield forked(partial(_median, side, corpus, limit, bench))
            except StoppedError:
                yield Timing(limit, is_stopped=True)

    return forked(lambda: list(each()))
