"""Runs any linear learner's iterations: the history, the progress bar, and when to stop."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, Protocol

from seqlab.base.logging import logger
from seqlab.base.progress import progress_bar
from seqlab.errors import DataError
from seqlab.learners.early_stopping import EarlyStopping
from seqlab.models.component import Arrays

StopReason = Literal["converged", "early", "settled", "dev", "limit", "unknown"]


class Outcome(NamedTuple):
    arrays: Arrays
    objective: float
    lower_bound: float
    reason: StopReason
    history: list[dict[str, Any]]


class Iteration(NamedTuple):
    record: dict[str, Any]
    """The record for the history, which holds at least the objective."""
    reason: StopReason | None
    """Why training should stop here, if it should."""
    patience: int
    """How many iterations may pass with no better score on the dev set."""


class Watcher(Protocol):
    """Follows a run, to write another tool's log. It is left to say why the run stopped."""

    counts_mistakes: bool
    """Whether a CRF's records tell of `wrong_tokens` and `wrong_sequences`, or else of its steps and norms."""

    steps: int
    """How many of a CRF solver's steps make one iteration."""

    def begin(self, num_weights: int) -> None: ...

    def see(self, record: dict[str, Any], extract: Callable[[], Arrays]) -> bool:
        """Is told of each iteration, and returns whether that tool would stop here."""


def converge(iterations: Iterator[Iteration], max_iterations: int) -> Iteration | None:
    """Runs the iterations, keeps no record of them, and returns the last."""
    iteration = None
    for iteration in itertools.islice(iterations, max_iterations):
        if iteration.reason:
            break
    return iteration


def iterate(
    iterations: Iterator[Iteration],
    *,
    extract: Callable[[], Arrays],
    objective: Callable[[], float],
    max_iterations: int,
    dev_score: Callable[[Arrays], float] | None,
    progress: bool,
    started: float,
    lower_bound: Callable[[], float] = lambda: math.nan,
    finish: Callable[[], None] = lambda: None,
    watcher: Watcher | None = None,
    warn_at_limit: bool = True,
) -> Outcome:
    """Runs the iterations until they give a reason to stop, reach their limit or stop improving on the dev set.

    `extract` and `objective` describe the solver's present weights, and `lower_bound` what it has proved.
    `started` is the `time.perf_counter()` from which the history counts its seconds.
    `finish` is called after the last iteration.
    """
    history: list[dict[str, Any]] = []
    stopping, best_objective = EarlyStopping(history), math.nan
    reason: StopReason | None = None
    with progress_bar("Training", unit="passes", enabled=progress) as bar:
        while not reason and len(history) < max_iterations:
            record, reason, patience = next(iterations)
            history.append({"iteration": len(history) + 1, "seconds": time.perf_counter() - started, **record})
            bar.update(note=f"objective {record['objective']:,.1f}")
            if watcher is not None and watcher.see(history[-1], extract):
                reason = reason or "settled"
            if dev_score is None or not math.isfinite(record["objective"]):
                continue
            arrays = extract()
            if stopping.see(arrays, dev_score(arrays)):
                best_objective = objective()
            elif stopping.is_exhausted(patience):
                reason = "dev"
    if not reason and max_iterations and warn_at_limit and watcher is None:
        logger.warning("Training stopped at its limit of %d iterations, before converging", max_iterations)

    bound, reason = lower_bound(), reason or "limit"
    finish()
    stopping.log_choice("iteration")
    if stopping.best:
        is_last = stopping.best_iteration == len(history)
        return Outcome(stopping.best, best_objective, bound, reason if is_last else "dev", history)
    reached = objective()
    if not math.isfinite(reached):
        raise DataError("the scores overflow; the features' values or the weights of the data are too large")
    return Outcome(extract(), reached, bound, reason, history)
