"""Drives the core's CRF solvers: which one runs and when it has converged."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from seqlab._core import learn as _learn
from seqlab.learners.iterating import Iteration

SOLVERS = ("auto", "saga", "lbfgs")
_FEW_BATCHES = 16  # with fewer, a stochastic solver has nothing to gain
_PATIENCE = {"saga": 5, "lbfgs": 15}  # iterations with no better score on the dev set
_WINDOW = {"saga": 2, "lbfgs": 10}  # iterations over which progress is measured


def remaining_fall(objectives: Sequence[float], window: int) -> float:
    """How much further the objective will fall, if its gains go on shrinking as they lately have."""
    if len(objectives) <= 2 * window:
        return math.inf
    earlier = abs(objectives[-1 - 2 * window] - objectives[-1 - window])
    latest = abs(objectives[-1 - window] - objectives[-1])
    ratio = min(latest / earlier, 0.9) if earlier else 0.9
    return max(latest, earlier / 8) * max(0.5, ratio / (1 - ratio))


def descend(trainer: _learn.CrfTrainer, solver: str, tolerance: float) -> Iterator[Iteration]:
    """L-BFGS takes over where SAGA gives up."""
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
            yield Iteration({"solver": name, "objective": objective, "nonzero": nonzero}, done, _PATIENCE[name])
