"""Drives the core's CRF solvers: which one runs and when it has converged."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab._core import learn as _learn
from seqlab.learners.iterating import Iteration, StopReason
from seqlab.learners.linear_problem import LinearProblem
from seqlab.models.component import Arrays

SOLVERS = ("auto", "saga", "lbfgs")
_FEW_BATCHES = 16  # with fewer, a stochastic solver has nothing to gain
_LARGE_VALUE = 8
_PATIENCE = {"saga": 5, "lbfgs": 15}  # iterations with no better score on the dev set
_TINY = 1e-2  # with no penalty the optimum of separable data is 0, which no relative test would ever reach
_STRETCH = 20  # passes in which SAGA must halve the gap, once it is over its allowance


def remaining_fall(objectives: Sequence[float], window: int) -> float:
    """How much further the objective will fall, if its gains go on shrinking as they lately have."""
    if len(objectives) <= 2 * window:
        return math.inf
    earlier = abs(objectives[-1 - 2 * window] - objectives[-1 - window])
    latest = abs(objectives[-1 - window] - objectives[-1])
    ratio = min(latest / earlier, 0.9) if earlier else 0.9
    return max(latest, earlier / 8) * max(0.5, ratio / (1 - ratio))


def _is_out_of_reach(gaps: Sequence[float], wanted: float, iterations: int) -> bool:
    """Whether a gap that shrinks as these have would still be too wide after twice as many iterations again."""
    if len(gaps) <= max(5, iterations // 3):
        return False
    return gaps[-1] >= gaps[0] or gaps[-1] * (gaps[-1] / gaps[0]) ** (2 * iterations / len(gaps)) > wanted


class Descent:
    """Runs a trainer's solvers in turn, until the duality gap is within the tolerance.

    With `early`, an estimate of the gap is enough. With `averaged`, SAGA's answer is a mean of its latest passes.
    """

    def __init__(
        self, trainer: _learn.CrfTrainer, problem: LinearProblem, tolerance: float, *, early: bool, averaged: bool
    ) -> None:
        self._trainer = trainer
        self._dataset = problem.dataset
        self._is_convex = not (problem.targets == _learn.UNKNOWN).any()
        self._tolerance = tolerance
        self._early = early
        self._averaged = averaged
        self._mean: NDArray[np.float32] | None = None
        self._running: str | None = None
        self._bound = 0.0
        self._objective: float | None = None

    def iterations(self, solver: str) -> Iterator[Iteration]:
        """L-BFGS takes over where SAGA gives up or is slow, and on large values unless SAGA has converged.

        Those make long, flat valleys, in which slow progress does not mean that the optimum is near.
        A further call, after a change of penalty, goes on from the weights and the memory that SAGA has.
        """
        large_values, self._bound = self._dataset.largest_value > _LARGE_VALUE, 0.0
        if solver == "saga" or (solver == "auto" and self._trainer.num_batches >= _FEW_BATCHES):
            most_passes = self._most_passes(large_values) if solver == "auto" else math.inf
            gaps = [math.inf] * _STRETCH
            for passes, (iteration, exhausted) in enumerate(self._run("saga", self._tolerance), 1):
                is_final = iteration.reason == "converged" or not (exhausted or large_values)
                yield iteration if is_final else iteration._replace(reason=None)
                gaps.append(iteration.record["objective"] - self._bound)
                is_closing = gaps[-1] < min(gaps[-1 - _STRETCH], self._bound) / 2
                if exhausted or iteration.reason or (passes >= most_passes and not is_closing):
                    break
        self._mean = None
        for iteration, exhausted in self._run("lbfgs", self._tolerance / (300 if large_values else 1)):
            yield iteration._replace(reason=iteration.reason or ("settled" if exhausted else None))

    def _most_passes(self, large_values: bool) -> int:
        """The time and memory of L-BFGS grow with the weights, so the more there are, the longer SAGA may try."""
        dataset = self._dataset
        # Many rare features slow L-BFGS down even if each has a single weight.
        size = max(self._trainer.weights.size, 4 * (dataset.num_keys - dataset.num_private_keys))
        # The steady form of SAGA keeps its lead down to far fewer weights than the rough one.
        if large_values or (8 if self._early else 256) * size <= dataset.num_tokens * dataset.features_per_token:
            return 30
        return 100 if size < 1 << 21 else 400

    def _run(self, name: str, negligible_fall: float) -> Iterator[tuple[Iteration, bool]]:
        is_warm, self._running = name == self._running == "saga", name
        if not is_warm:
            self._trainer.start("rough saga" if self._early and name == "saga" else name)
        objectives: list[float] = []
        gaps: list[float] = []  # since progress became negligible
        shortest = 2 if name == "saga" and self._trainer.num_batches >= _FEW_BATCHES else 10
        while True:
            objective, nonzero, exhausted = self._trainer.step()
            objectives.append(objective)
            self._objective = None
            if self._averaged and name == "saga":
                self._add_to_mean(len(objectives))
            # The longer a run, the slower its end, and the more iterations it takes to see progress through noise.
            fall = remaining_fall(objectives, max(shortest, len(objectives) // 5))
            last_change = abs(objectives[-2] - objective) if len(objectives) > 1 else math.inf
            if is_warm and self._averaged:  # it starts near the end, where gains are noise
                fall = last_change / 2
            scale = max(objective, _TINY)
            is_slow = fall <= negligible_fall * scale
            reason: StopReason | None = None
            if self._early:
                reason = "early" if is_slow else None
            elif (exhausted or last_change <= (self._tolerance + 0.01) * scale) and self._has_converged(objective):
                reason = "converged"
            else:
                gaps = [*gaps, abs(objective - self._bound)] if is_slow else []
                reason = "settled" if _is_out_of_reach(gaps, self._tolerance * scale, len(objectives)) else None
            record = {"solver": name, "objective": objective, "dual": self._bound, "nonzero": nonzero}
            yield Iteration(record, reason, _PATIENCE[name]), exhausted

    def _has_converged(self, estimate: float) -> bool:
        """SAGA's objective is only an estimate, so the exact one, which takes a pass, has the last word."""
        bound = self.lower_bound()
        allowed = self._tolerance * max(bound, _TINY)
        return abs(estimate - bound) <= allowed and abs(self.objective() - bound) <= allowed

    def lower_bound(self) -> float:
        """With unknown labels the loss is not convex, and a tangent bounds it only near the present weights."""
        if self._running:
            self._bound = max(self._trainer.lower_bound(), self._bound * self._is_convex)
        return self._bound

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
        if self._objective is None:
            with self._answer() as trainer:
                self._objective = trainer.objective()
        return self._objective

    def extract(self, negligible: float) -> Arrays:
        with self._answer() as trainer:
            return trainer.extract(negligible)
