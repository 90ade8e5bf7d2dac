"""Drives the core's CRF solvers: which one runs and when it has converged."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab._core import learn as _learn
from seqlab._core.features import Dataset
from seqlab.learners.iterating import Iteration
from seqlab.models.component import Arrays

SOLVERS = ("auto", "saga", "lbfgs")
_FEW_BATCHES = 16  # with fewer, a stochastic solver has nothing to gain
_LARGE_VALUE = 8
_PATIENCE = {"saga": 5, "lbfgs": 15}  # iterations with no better score on the dev set


def remaining_fall(objectives: Sequence[float], window: int) -> float:
    """How much further the objective will fall, if its gains go on shrinking as they lately have."""
    if len(objectives) <= 2 * window:
        return math.inf
    earlier = abs(objectives[-1 - 2 * window] - objectives[-1 - window])
    latest = abs(objectives[-1 - window] - objectives[-1])
    ratio = min(latest / earlier, 0.9) if earlier else 0.9
    return max(latest, earlier / 8) * max(0.5, ratio / (1 - ratio))


class Descent:
    """Runs a trainer's solvers in turn. With `averaged`, SAGA's answer is a mean of its latest passes."""

    def __init__(self, trainer: _learn.CrfTrainer, *, averaged: bool) -> None:
        self._trainer = trainer
        self._averaged = averaged
        self._mean: NDArray[np.float32] | None = None
        self._running: str | None = None

    def iterations(self, solver: str, tolerance: float, dataset: Dataset) -> Iterator[Iteration]:
        """L-BFGS takes over where SAGA gives up or is slow, and has the last word on large values.

        Those make long, flat valleys, in which slow progress does not mean that the optimum is near.
        A further call, after a change of penalty, goes on from the weights and the memory that SAGA has.
        """
        large_values = dataset.largest_value > _LARGE_VALUE
        if solver == "saga" or (solver == "auto" and self._trainer.num_batches >= _FEW_BATCHES):
            most_passes = self._most_passes(dataset, large_values) if solver == "auto" else None
            for passes, (iteration, exhausted) in enumerate(self._run("saga", tolerance), 1):
                if self._averaged:
                    self._add_to_mean(passes)
                yield iteration._replace(converged=iteration.converged and not exhausted and not large_values)
                if exhausted or iteration.converged or passes == most_passes:
                    break
        self._mean = None
        for iteration, exhausted in self._run("lbfgs", tolerance / 300 if large_values else tolerance):
            yield iteration._replace(converged=iteration.converged or exhausted)

    def _most_passes(self, dataset: Dataset, large_values: bool) -> int:
        """The time and memory of L-BFGS grow with the weights, so the more there are, the longer SAGA may try."""
        # Many rare features slow L-BFGS down even if each has a single weight.
        size = max(self._trainer.weights.size, 4 * (dataset.num_keys - dataset.num_private_keys))
        if large_values or 8 * size <= dataset.num_tokens * dataset.features_per_token:
            return 30
        return 100 if size < 1 << 21 else 400

    def _run(self, name: str, tolerance: float) -> Iterator[tuple[Iteration, bool]]:
        is_warm, self._running = name == self._running == "saga", name
        if not is_warm:
            self._trainer.start(name)
        objectives: list[float] = []
        shortest = 2 if name == "saga" and self._trainer.num_batches >= _FEW_BATCHES else 10
        while True:
            objective, nonzero, exhausted = self._trainer.step()
            objectives.append(objective)
            # The longer a run, the slower its end, and the more iterations it takes to see progress through noise.
            fall = remaining_fall(objectives, max(shortest, len(objectives) // 5))
            if is_warm and self._averaged and len(objectives) > 1:  # it starts near the end, where gains are noise
                fall = abs(objectives[-2] - objective) / 2
            # With no penalty the optimum of separable data is 0, which no relative test would ever reach.
            close = fall <= tolerance * max(objective, 1e-2)
            record = {"solver": name, "objective": objective, "nonzero": nonzero}
            yield Iteration(record, close, _PATIENCE[name]), exhausted

    def _add_to_mean(self, passes: int) -> None:
        if self._mean is None:
            self._mean = np.zeros_like(self._trainer.weights)
        self._mean *= (passes - 1) / 5  # pass n counts as n to the fourth
        self._mean += self._trainer.weights
        self._mean *= 5 / (passes + 4)

    @contextlib.contextmanager
    def _answer(self) -> Iterator[_learn.CrfTrainer]:
        """The trainer, holding the weights that are the answer so far."""
        if self._mean is None:
            yield self._trainer
            return
        weights = self._trainer.weights
        latest, weights[:] = weights.copy(), self._mean
        yield self._trainer
        weights[:] = latest

    def objective(self) -> float:
        with self._answer() as trainer:
            return trainer.objective()

    def extract(self, negligible: float) -> Arrays:
        with self._answer() as trainer:
            return trainer.extract(negligible)
