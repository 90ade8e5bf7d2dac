"""The linear-chain conditional random field."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core import learn as _learn
from seqlab.errors import DataError
from seqlab.learners.costs import ANY
from seqlab.learners.descent import SOLVERS, Descent
from seqlab.learners.estimator import Estimator
from seqlab.learners.iterating import Iteration, Watcher, converge, iterate
from seqlab.learners.linear_problem import SCALE_THEM, LinearProblem, SolverOptions
from seqlab.learners.options import choice, count, number, option
from seqlab.models.component import Arrays
from seqlab.models.labels import LabelSet
from seqlab.training_set.recipe import Recipe, RunOptions

_EXACT_TOLERANCE = 3e-4
_BARE_C2 = 0.25
_FEWEST_PASSES, _FEWEST_TOKENS = 3, 300_000  # that a cheap clone runs through


@dataclass(kw_only=True, repr=False, eq=False)
class CRF(Estimator):
    """Minimises the sum of -log p(labels | sequence) + c1 |w|_1 + c2 |w|^2, as CRFsuite does."""

    kind = "crf"
    penalty = "c2"

    c1: float = number(0.0, "The L1 penalty, as in CRFsuite.")
    c2: float = number(
        1.0, "The L2 penalty, as in CRFsuite. Asked for by name with the built-in features alone, it is 0.25."
    )
    solver: str = choice(
        "auto",
        "SAGA is stochastic and the faster on all but tiny data. L-BFGS becomes OWL-QN when c1 is above 0.",
        SOLVERS,
    )
    tolerance: float | None = number(
        None,
        "Training stops once the objective is proved to be within this fraction of its optimum. The default is "
        "0.0003. With the built-in features it is to stop early, as their accuracy gains nothing from going further.",
    )
    max_iterations: int = count(1000, "Training stops here, converged or not.")
    label_weights: Mapping[str, float] | None = option(
        None,
        'How much a mistake on a token of each label, or of each type of span, counts. "*" stands for the rest, '
        "and the default is 1.",
        "LABEL=X",
        lambda _, weights: {str(label): float(weight) for label, weight in dict(weights).items()} or None,
    )

    @classmethod
    def for_recipe(cls, recipe: Recipe, **settings: Any) -> CRF:
        bare = {"c2": _BARE_C2} if recipe.has_bare_features else {}
        return cls(**{**bare, **recipe.preset.learners.get(cls.kind, {}), **settings})

    @property
    def has_path(self) -> bool:
        return True

    def quick_options(self, problem: LinearProblem) -> SolverOptions:
        return SolverOptions(tolerance=0.02, averaging=self.c1 == 0, negligible=0.01)  # a mean has no exact zeros

    def cheap_clone(self, problem: LinearProblem) -> CRF:
        """On enough data, the mean of SAGA's weights tags about as well after a quarter of the passes as after all."""
        clone, history = self.clone(), getattr(self, "history_", [])
        passes = max(_FEWEST_PASSES, len(history) // 4, math.ceil(_FEWEST_TOKENS / problem.dataset.num_tokens))
        if passes < len(history) and history[-1]["solver"] == "saga" and self.c1 == 0:
            clone.max_iterations = passes
        return clone

    def _trainer(self, problem: LinearProblem, options: SolverOptions, run: RunOptions) -> _learn.CrfTrainer:
        margins = _margins(self.label_weights, problem.labels)
        core = problem.core(self.min_count, self.all_pairs, options.dense_from, margins)
        batch_tokens = min(max(problem.dataset.num_tokens // 192, 128), 1024)
        return _learn.CrfTrainer(core, self.c1, self.c2, batch_tokens, run.unsigned_seed, run.threads)

    def _descent(self, trainer: _learn.CrfTrainer, problem: LinearProblem, options: SolverOptions) -> Descent:
        tolerance = options.tolerance or _EXACT_TOLERANCE if self.tolerance is None else self.tolerance
        is_early = self.tolerance is None and options.tolerance is not None
        return Descent(trainer, problem, tolerance, early=is_early, averaged=options.averaging)

    def solve(self, problem: LinearProblem, options: SolverOptions, run: RunOptions) -> Arrays:
        started = time.perf_counter()
        trainer = self._trainer(problem, options, run)
        descent = self._descent(trainer, problem, options)
        iterations = descent.iterations(self.solver)
        outcome = iterate(
            iterations if options.watcher is None else _watched(iterations, trainer, options.watcher),
            extract=lambda: descent.extract(options.negligible),
            objective=descent.objective,
            lower_bound=descent.lower_bound,
            finish=trainer.stop,
            watcher=options.watcher,
            max_iterations=self.max_iterations,
            dev_score=options.dev_score,
            progress=run.progress,
            started=started,
        )
        if outcome.reason in ("limit", "settled") and options.watcher is None:
            level = logging.WARNING if outcome.reason == "limit" else logging.INFO
            problem.log_large_values(level, f"make convergence slow and hard to prove; {SCALE_THEM}")
        return self._keep(outcome)

    def solve_path(
        self, problem: LinearProblem, options: SolverOptions, values: Sequence[float], seed: int
    ) -> Iterator[tuple[float, Arrays]]:
        """A rising c2 takes the fewest passes."""
        trainer = self._trainer(problem, options, RunOptions(seed=seed))
        descent = self._descent(trainer, problem, options)
        for c2 in sorted(values):
            trainer.set_c2(c2)
            converge(descent.iterations(self.solver), self.max_iterations)
            yield c2, descent.extract(options.negligible)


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
    return map(detailed, iter(lambda: converge(iterations, watcher.steps), None))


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
