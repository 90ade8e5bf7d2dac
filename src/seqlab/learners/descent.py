"""Drives the core's CRF solvers: which one runs, when it stops, and what it reached."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from seqlab._core import learn as _learn
from seqlab.errors import DataError
from seqlab.models.file import Arrays
from seqlab.progress import progress_bar

SOLVERS = ("auto", "saga", "lbfgs")
_FEW_BATCHES = 16  # with fewer, a stochastic solver has nothing to gain
_PATIENCE = {"saga": 5, "lbfgs": 15}  # iterations with no better score on the dev set
_WINDOW = {"saga": 2, "lbfgs": 10}  # iterations over which progress is measured

_log = logging.getLogger("seqlab")


class Outcome(NamedTuple):
    arrays: Arrays
    objective: float
    converged: bool
    history: list[dict[str, Any]]


def remaining_fall(objectives: Sequence[float], window: int) -> float:
    """How much further the objective will fall, if its gains go on shrinking as they lately have."""
    if len(objectives) <= 2 * window:
        return math.inf
    earlier = abs(objectives[-1 - 2 * window] - objectives[-1 - window])
    latest = abs(objectives[-1 - window] - objectives[-1])
    ratio = min(latest / earlier, 0.9) if earlier else 0.9
    return max(latest, earlier / 8) * max(0.5, ratio / (1 - ratio))


def _iterations(
    trainer: _learn.CrfTrainer, solver: str, tolerance: float
) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each iteration's record, and whether it has converged. L-BFGS takes over where SAGA gives up."""
    stochastic = solver == "saga" or (solver == "auto" and trainer.num_batches >= _FEW_BATCHES)
    for name in ("saga", "lbfgs") if stochastic else ("lbfgs",):
        trainer.start(name)
        objectives: list[float] = []
        exhausted = False
        while not exhausted:
            objective, nonzero, exhausted = trainer.step()
            objectives.append(objective)
            # With no penalty the optimum of separable data is 0, which no relative test would ever reach.
            close = remaining_fall(objectives, _WINDOW[name]) <= tolerance * max(objective, 1e-2)
            done = (exhausted or close) if name == "lbfgs" else (close and not exhausted)
            yield {"solver": name, "objective": objective, "nonzero": nonzero}, done


def descend(
    trainer: _learn.CrfTrainer,
    *,
    solver: str,
    tolerance: float,
    max_iterations: int,
    negligible: float,
    dev_score: Callable[[Arrays], float] | None,
    progress: bool,
    started: float,
) -> Outcome:
    """`started` is the `time.perf_counter()` from which the history counts its seconds."""
    history: list[dict[str, Any]] = []
    best: Outcome | None = None
    best_score, best_iteration, converged = -math.inf, 0, False
    with progress_bar("Training", unit="passes", enabled=progress) as bar:
        iterations = _iterations(trainer, solver, tolerance)
        while not converged and len(history) < max_iterations:
            record, converged = next(iterations)
            history.append(
                {"iteration": len(history) + 1, "seconds": time.perf_counter() - started, **record}
            )
            bar.update(note=f"objective {record['objective']:,.1f}")
            if dev_score is None or not math.isfinite(record["objective"]):
                continue
            arrays = trainer.extract(negligible)
            score = history[-1]["dev_score"] = dev_score(arrays)
            # A tie goes to the later weights, and a score of 0 is no reason to stop.
            if score >= best_score:
                best = Outcome(arrays, trainer.objective(), False, history)
                best_score, best_iteration = score, len(history)
            elif len(history) - best_iteration >= _PATIENCE[record["solver"]]:
                break
        else:
            if not converged and max_iterations:
                _log.warning(
                    "Training stopped at its limit of %d iterations, before converging", max_iterations
                )

    if best is not None:
        _log.info(
            "Kept iteration %d of %d, which scored %.4f on the dev set",
            best_iteration,
            len(history),
            best_score,
        )
        return best._replace(converged=converged and best_iteration == len(history))
    objective = trainer.objective()
    if not math.isfinite(objective):
        raise DataError("the scores overflow; the features' values or the weights of the data are too large")
    return Outcome(trainer.extract(negligible), objective, converged, history)
