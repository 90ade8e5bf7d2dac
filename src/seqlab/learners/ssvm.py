"""The structural support vector machine."""

from __future__ import annotations

import functools
import operator
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core import ssvm as _ssvm
from seqlab.base.batching import checked_threads
from seqlab.learners.calibration import fit_scale, held_out_sentences
from seqlab.learners.checks import check_choice, check_counts, check_not_negative, check_positive
from seqlab.learners.costs import Costs, cost_matrix, plain_costs
from seqlab.learners.estimator import Estimator
from seqlab.learners.iterating import Iteration, converge, iterate
from seqlab.learners.problem import make_problem
from seqlab.learners.task import Task
from seqlab.models.file import Arrays
from seqlab.models.linear import scaled

SOLVERS = ("auto", "dual-ascent", "one-slack")
_EXACT_TOLERANCE = 0.02
_BUILT_IN_TOLERANCE = 0.7
_C_TIMES_SQUARED_NORM = 4.0  # for each sentence
_FEW_LABELS = 16  # a row for these is one vector, and costs no more than a list
_ROUGHER = 1.25  # the gap of the run that calibrates; a much rougher model would misjudge the scale
_MUCH_DATA = 100_000  # tokens
_ROUNDING = 5e-7
_STALL = 20  # iterations in which dual ascent must halve the gap
_LONG = 500  # tokens a sentence. Dual ascent moves a whole sentence's mistakes as one, and so slows down on long ones.
_NEGLIGIBLE = 0.001


class SSVM(Estimator):
    """Minimises |w|^2 / 2 + c / n times the sum of the n sequences' hinge losses, as SVM^hmm does.

    c: by default 4 n divided by the typical squared norm of a token's features. `c_` holds the value that was used.
    solver: "dual-ascent", or "one-slack", SVM^hmm's cutting-plane method. "auto" is the first, unless it stalls
        or the sequences average over 500 tokens.
    tolerance: training stops once the duality gap is at most this fraction of the objective. The default is
        0.02, or up to 0.7 with the built-in features, whose accuracy gains nothing from going further.
    epsilon: training stops once the gap is at most c * epsilon, so it is in wrong tokens a sequence, as in
        SVM^hmm. It replaces the default tolerance.
    min_count, all_pairs: which features get weights, as in `CRF`.
    costs: what each mistake costs, by default 1. Either `{(gold, predicted): cost}` or `{gold: {predicted:
        cost}}`, with labels, types of span or "*", or a matrix [gold, predicted] in the model's label order.

    `train` scales the weights so that they give probabilities. `fit` does not.
    """

    c_: float
    """The C that training used."""

    def __init__(
        self,
        *,
        c: float | None = None,
        solver: str = "auto",
        tolerance: float | None = None,
        epsilon: float | None = None,
        max_iterations: int = 1000,
        min_count: int = 1,
        all_pairs: bool | None = None,
        costs: Costs | None = None,
    ) -> None:
        self.c = c
        self.solver = solver
        self.tolerance = tolerance
        self.epsilon = epsilon
        self.max_iterations = max_iterations
        self.min_count = min_count
        self.all_pairs = all_pairs
        self.costs = costs

    def _check(self) -> None:
        check_positive(c=self.c, epsilon=self.epsilon)
        check_not_negative(tolerance=self.tolerance or 0)
        check_choice("solver", self.solver, SOLVERS)
        check_counts(max_iterations=self.max_iterations, min_count=self.min_count)
        plain_costs(self.costs)

    def _settings(self) -> dict[str, Any]:
        numbers = {"c": self.c, "tolerance": self.tolerance, "epsilon": self.epsilon}
        return {
            "learner": "ssvm",
            **{name: None if value is None else float(value) for name, value in numbers.items()},
            "solver": self.solver,
            "max_iterations": int(self.max_iterations),
            "min_count": int(self.min_count),
            "all_pairs": None if self.all_pairs is None else bool(self.all_pairs),
            "costs": plain_costs(self.costs),
        }

    def _chosen(self) -> dict[str, Any]:
        return {"c": self.c_}

    def _solve(self, task: Task, *, threads: int, seed: int, progress: bool) -> Arrays:
        self._check()
        started = time.perf_counter()
        task.refuse_unknown_labels(type(self).__name__)
        squared_norm = task.dataset.squared_norm + 1  # and a transition
        usual_c = _C_TIMES_SQUARED_NORM * task.dataset.num_sentences / squared_norm
        self.c_ = usual_c if self.c is None else float(self.c)
        trainer, bounds = self._trainer(task, threads, seed), self._bounds(task)
        norm = self._calibrate(trainer, task, bounds) if task.calibrates else None
        trainer.admit(bounds)

        def extract() -> Arrays:
            scale = 1.0 if norm is None else norm / (trainer.norm() or 1)
            return scaled(trainer.extract(_NEGLIGIBLE if task.built_in else 0), scale)

        arrays, self.objective_, self.converged_, self.history_ = iterate(
            self._iterations(trainer, task),
            extract=extract,
            objective=trainer.primal,
            max_iterations=self.max_iterations,
            dev_score=task.dev_score,
            progress=progress,
            started=started,
        )
        return arrays

    def _cuts_planes(self, task: Task) -> bool:
        """Whether training starts with the one-slack solver."""
        is_long = task.dataset.num_tokens > _LONG * task.dataset.num_sentences
        return self.solver == "one-slack" or (self.solver == "auto" and is_long)

    def _trainer(self, task: Task, threads: int, seed: int) -> _ssvm.SsvmTrainer:
        all_pairs = True if self.all_pairs is None and len(task.labels.names) <= _FEW_LABELS else self.all_pairs
        return _ssvm.SsvmTrainer(
            make_problem(task, self.min_count, all_pairs),
            cost_matrix(self.costs, task.labels),
            self._cuts_planes(task),
            operator.index(seed) % 2**64,
            checked_threads(threads),
        )

    def _bounds(self, task: Task) -> NDArray[np.float64]:
        """Each sentence's share of C."""
        return task.weights.astype(np.float64) * (self.c_ / task.dataset.num_sentences)

    def _path(self, task: Task, values: Sequence[float], seed: int) -> Iterator[tuple[float, Arrays]]:
        """Uncalibrated weights for each of these values of C. A dual point stays feasible as C rises."""
        trainer = self._trainer(task, 1, seed)
        for number, self.c_ in enumerate(sorted(values)):
            trainer.admit(self._bounds(task))
            if number == 0:  # `_solve` starts from the run that calibrates
                converge(self._iterations(trainer, task, _ROUGHER), self.max_iterations)
            converge(self._iterations(trainer, task), self.max_iterations)
            yield self.c_, trainer.extract(_NEGLIGIBLE if task.built_in else 0)

    def _calibrate(self, trainer: _ssvm.SsvmTrainer, task: Task, bounds: NDArray[np.float64]) -> float:
        """The norm at which weights give probabilities, on sentences that they were trained without.

        The real run goes on from those weights, whose margins then grow with their norm.
        """
        held_out = held_out_sentences(bounds)
        without = bounds.copy()
        without[held_out] = 0
        trainer.admit(without)
        converge(self._iterations(trainer, task, _ROUGHER), self.max_iterations)
        return fit_scale(functools.partial(trainer.judge, task.labels.core), held_out) * trainer.norm()

    def _usual_tolerance(self, task: Task) -> float:
        if not task.built_in:
            return _EXACT_TOLERANCE
        # The first iterations are far from telling many labels apart, and on little data more cost nothing.
        difficulty = max(1, len(task.labels.names) / _FEW_LABELS, _MUCH_DATA / task.dataset.num_tokens)
        return max(_EXACT_TOLERANCE, _BUILT_IN_TOLERANCE / max(difficulty, 4 * self._cuts_planes(task)))

    def _iterations(self, trainer: _ssvm.SsvmTrainer, task: Task, leeway: float = 1) -> Iterator[Iteration]:
        tolerance = self._usual_tolerance(task) if self.tolerance is None and self.epsilon is None else self.tolerance
        # Below this, hinges are lost in the rounding of float32 scores.
        epsilon = max(self.epsilon or 0, _ROUNDING if tolerance else 0)
        gaps: list[float] = []
        may_change = self.solver == "auto" and not self._cuts_planes(task)
        while True:
            primal, dual = trainer.step()
            gaps.append(gap := primal - dual)
            close = gap <= leeway * max((tolerance or 0) * primal, epsilon * self.c_)
            yield Iteration({"objective": primal, "primal": primal, "dual": dual, "gap": gap}, close, 5)
            # Sentences that pull against each other, under a large C, move only in tiny turns.
            if may_change and len(gaps) > 2 * _STALL and gap > gaps[-_STALL] / 2:
                trainer.cut_planes(0)
                may_change = False
