"""The linear-chain conditional random field."""

from __future__ import annotations

import math
import operator
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core import learn as _learn
from seqlab.base.batching import checked_threads
from seqlab.errors import DataError
from seqlab.learners.checks import check_choice, check_counts, check_not_negative
from seqlab.learners.costs import ANY
from seqlab.learners.descent import SOLVERS, Descent
from seqlab.learners.estimator import Estimator
from seqlab.learners.iterating import Iteration, Watcher, converge, iterate
from seqlab.learners.problem import make_problem
from seqlab.learners.task import Task
from seqlab.models.file import Arrays
from seqlab.models.labels import LabelSet

_EXACT_TOLERANCE = 3e-4
_BUILT_IN_TOLERANCE = 0.02
_NEGLIGIBLE = 0.01
_FEWEST_PASSES, _FEWEST_TOKENS = 3, 300_000  # that a stand-in runs through


class CRF(Estimator):
    """Minimises the sum of -log p(labels | sequence) + c1 |w|_1 + c2 |w|^2, as CRFsuite does.

    solver: "saga" is stochastic and the faster on all but tiny data; "lbfgs" is L-BFGS, or OWL-QN when c1 > 0;
        "auto" chooses.
    tolerance: training stops once the objective is judged to be within this fraction of its optimum. The default
        is 0.0003, or 0.02 with the built-in features, whose accuracy gains nothing from going further.
    min_count: features that occur less often get no weights.
    all_pairs: whether every feature gets a weight for every label, or only for those that it was seen with. By
        default all do, except the rare ones among the built-in features.
    label_weights: how much a mistake on a token of each label, or of each type of span, counts. "*" stands for
        the rest, and the default is 1.
    """

    _bare_defaults = (("c2", 0.25),)

    def __init__(
        self,
        *,
        c1: float = 0.0,
        c2: float = 1.0,
        solver: str = "auto",
        tolerance: float | None = None,
        max_iterations: int = 1000,
        min_count: int = 1,
        all_pairs: bool | None = None,
        label_weights: Mapping[str, float] | None = None,
    ) -> None:
        self.c1 = c1
        self.c2 = c2
        self.solver = solver
        self.tolerance = tolerance
        self.max_iterations = max_iterations
        self.min_count = min_count
        self.all_pairs = all_pairs
        self.label_weights = label_weights

    def _check(self) -> None:
        check_not_negative(c1=self.c1, c2=self.c2, tolerance=self.tolerance or 0)
        check_choice("solver", self.solver, SOLVERS)
        check_counts(max_iterations=self.max_iterations, min_count=self.min_count)

    def _settings(self) -> dict[str, Any]:
        return {
            "learner": "crf",
            "c1": float(self.c1),
            "c2": float(self.c2),
            "solver": self.solver,
            "tolerance": None if self.tolerance is None else float(self.tolerance),
            "max_iterations": int(self.max_iterations),
            "min_count": int(self.min_count),
            "all_pairs": None if self.all_pairs is None else bool(self.all_pairs),
            "label_weights": {str(label): float(weight) for label, weight in (self.label_weights or {}).items()}
            or None,
        }

    def _stand_in(self, task: Task) -> Estimator:
        """On enough data, the mean of SAGA's weights tags about as well after a quarter of the passes as after all."""
        stand_in, history = super()._stand_in(task), getattr(self, "history_", [])
        passes = max(_FEWEST_PASSES, len(history) // 4, math.ceil(_FEWEST_TOKENS / task.dataset.num_tokens))
        if passes < len(history) and history[-1]["solver"] == "saga" and self.c1 == 0:
            stand_in.set_params(max_iterations=passes)
        return stand_in

    def _trainer(self, task: Task, threads: int, seed: int) -> _learn.CrfTrainer:
        problem = make_problem(task, self.min_count, self.all_pairs, _margins(self.label_weights, task.labels))
        batch_tokens = min(max(task.dataset.num_tokens // 192, 128), 1024)
        return _learn.CrfTrainer(
            problem, self.c1, self.c2, batch_tokens, operator.index(seed) % 2**64, checked_threads(threads)
        )

    def _solve(self, task: Task, *, threads: int, seed: int, progress: bool) -> Arrays:
        self._check()
        started = time.perf_counter()
        trainer = self._trainer(task, threads, seed)
        descent, tolerance = self._descent(trainer, task)
        iterations = descent.iterations(self.solver, tolerance, task.dataset)
        arrays, self.objective_, self.converged_, self.history_ = iterate(
            iterations if task.watcher is None else _watched(iterations, trainer, task.watcher),
            extract=lambda: descent.extract(_NEGLIGIBLE if task.built_in else 0),
            objective=descent.objective,
            finish=trainer.stop,
            watcher=task.watcher,
            max_iterations=self.max_iterations,
            dev_score=task.dev_score,
            progress=progress,
            started=started,
        )
        return arrays

    def _descent(self, trainer: _learn.CrfTrainer, task: Task) -> tuple[Descent, float]:
        """With its tolerance."""
        usual = _BUILT_IN_TOLERANCE if task.built_in else _EXACT_TOLERANCE
        descent = Descent(trainer, averaged=task.built_in and self.c1 == 0)  # a mean has no exact zeros
        return descent, usual if self.tolerance is None else self.tolerance

    def _path(self, task: Task, values: Sequence[float], seed: int) -> Iterator[tuple[float, Arrays]]:
        """The weights for each of these values of c2, each found from the last. Rising takes the fewest passes."""
        trainer = self._trainer(task, 1, seed)
        descent, tolerance = self._descent(trainer, task)
        for c2 in sorted(values):
            trainer.set_c2(c2)
            converge(descent.iterations(self.solver, tolerance, task.dataset), self.max_iterations)
            yield c2, descent.extract(_NEGLIGIBLE if task.built_in else 0)


def _watched(iterations: Iterator[Iteration], trainer: _learn.CrfTrainer, watcher: Watcher) -> Iterator[Iteration]:
    """The same iterations, with what the watcher asks for in their records."""

    def detailed(iteration: Iteration) -> Iteration:
        if watcher.counts_mistakes:
            wrong = trainer.mistakes()
            iteration.record.update(wrong_tokens=int(wrong.sum()), wrong_sequences=int(np.count_nonzero(wrong)))
        else:
            iteration.record.update(zip(("norm", "slope_norm", "trials", "step"), trainer.report(), strict=True))
        return iteration

    if watcher.counts_mistakes:
        trainer.count_mistakes()
    watcher.begin(trainer.num_learned)
    return map(detailed, iterations)


def _margins(weights: Mapping[str, float] | None, labels: LabelSet) -> NDArray[np.float32]:
    if not weights:
        return np.zeros(0, np.float32)
    named = {str(name): weight for name, weight in weights.items()}
    for name, weight in named.items():
        if name not in (*labels.names, *labels.types, ANY):
            raise DataError(f"label_weights names {name!r}, which is no label or type of the data")
        if not 0 < weight < math.inf:
            raise DataError(f"the weight of the label {name!r} must be a finite number above 0, not {weight}")
    of_labels, rest = zip(labels.names, labels.type_of_label, strict=True), named.get(ANY, 1.0)
    return np.log([named.get(name, named.get(kind, rest)) for name, kind in of_labels]).astype(np.float32)
