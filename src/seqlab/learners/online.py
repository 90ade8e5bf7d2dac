"""Learners that correct their weights after each sequence that they get wrong. See docs/learners.md."""

from __future__ import annotations

import abc
import operator
import time
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from seqlab._core import learn as _learn
from seqlab._core import online as _online
from seqlab.learners.calibration import Judge, Sentences, fit_scale, held_out_sentences, matching_scale
from seqlab.learners.checks import check_choice, check_counts, check_not_negative, check_positive
from seqlab.learners.estimator import Estimator
from seqlab.learners.iterating import Iteration, iterate
from seqlab.learners.problem import make_problem
from seqlab.learners.task import Task
from seqlab.models.file import Arrays
from seqlab.models.linear import scaled

SLACKS = ("none", "linear", "squared")
_PASSES = 100
_BUILT_IN_PASSES = 10
_MOST_CALIBRATING_PASSES = 10
_SAMPLE = 1000  # sentences
_PATIENCE = 5
_PRIOR = 0.05  # no margin fixes the scale of these weights, so the usual one says little


class OnlineLearner(Estimator):
    """max_iterations: the passes over the data. The default is 100, or 10 with the built-in features.
    epsilon: training stops once a pass's loss for each sequence is below this.
    min_count, all_pairs: which features get weights, as in `CRF`.

    `objective_` is the last pass's loss. `train` scales the weights so that they give probabilities; `fit` does not.
    """

    _name: str
    _usual_grid: ClassVar[dict[str, list[float]]]
    """What `tune` tries if it is given no grid."""
    max_iterations: int | None
    epsilon: float
    min_count: int
    all_pairs: bool | None

    @abc.abstractmethod
    def _rule(self) -> _online.Rule: ...

    def _own_settings(self) -> dict[str, Any]:
        return {}

    def _usual_margin(self, task: Task) -> float:
        """How the weights' scale usually compares with an SSVM's. Calibration starts from it."""
        return 0.5

    def _check(self) -> None:
        check_not_negative(epsilon=self.epsilon)
        check_positive(**{name: value for name, value in self._own_settings().items() if isinstance(value, float)})
        check_counts(max_iterations=self.max_iterations or 0, min_count=self.min_count)

    def _settings(self) -> dict[str, Any]:
        return {
            "learner": self._name,
            **self._own_settings(),
            "max_iterations": None if self.max_iterations is None else int(self.max_iterations),
            "epsilon": float(self.epsilon),
            "min_count": int(self.min_count),
            "all_pairs": None if self.all_pairs is None else bool(self.all_pairs),
        }

    def _solve(self, task: Task, *, threads: int, seed: int, progress: bool) -> Arrays:
        self._check()
        started = time.perf_counter()
        task.refuse_unknown_labels(type(self).__name__)
        problem = make_problem(task, self.min_count, self.all_pairs)
        usual_passes = _BUILT_IN_PASSES if task.built_in else _PASSES
        passes = usual_passes if self.max_iterations is None else self.max_iterations
        seed = operator.index(seed) % 2**64
        sentences = np.flatnonzero(task.weights).astype(np.uint32)
        scale_of = self._calibration(task, problem, sentences, passes, seed) if task.calibrates else lambda _: 1.0
        trainer = _online.OnlineTrainer(problem, self._rule(), sentences, seed)
        loss = 0.0

        def iterations() -> Iterator[Iteration]:
            nonlocal loss
            while True:
                loss = trainer.step()
                record = {"objective": loss} | ({"norm": trainer.norm()} if task.watcher else {})
                yield Iteration(record, bool(loss / len(sentences) < self.epsilon), _PATIENCE)

        if task.watcher:
            task.watcher.begin(trainer.num_learned)
        arrays, self.objective_, converged, self.history_ = iterate(
            iterations(),
            extract=lambda: scaled(trainer.extract(), scale_of(trainer)),
            objective=lambda: loss,
            max_iterations=passes,
            dev_score=task.dev_score,
            progress=progress,
            started=started,
            watcher=task.watcher,
            warn_at_limit=False,
        )
        self.converged_ = bool(converged or (self.history_ and self.objective_ == 0))
        return arrays

    def _calibration(
        self, task: Task, problem: _learn.Problem, sentences: Sentences, passes: int, seed: int
    ) -> Callable[[_online.OnlineTrainer], float]:
        """What to scale a trainer's weights by, so that they give probabilities.

        A shorter run that leaves some sentences out is calibrated on those. The real one is then made as sure as
        it of sentences that both have learned. Their norms would not do, since neither's margins follow them.
        """
        held_out = held_out_sentences(np.bincount(sentences).astype(np.float64))
        rest = np.setdiff1d(sentences, held_out)
        rehearsal = _online.OnlineTrainer(problem, self._rule(), rest, seed)
        for _ in range(min(passes, _MOST_CALIBRATING_PASSES)):
            rehearsal.step()
        margin, sample = self._usual_margin(task), rest[:: len(rest) // _SAMPLE + 1]

        def judge_of(trainer: _online.OnlineTrainer) -> Judge:
            return lambda chosen, scale: trainer.judge(task.labels.core, chosen, scale / margin)

        scale = fit_scale(judge_of(rehearsal), held_out, _PRIOR)
        confidences = judge_of(rehearsal)(sample, scale)[1]
        return lambda trainer: matching_scale(judge_of(trainer), sample, confidences, scale) / margin


class Perceptron(OnlineLearner):
    """The averaged perceptron, CRFsuite's `ap`. `OnlineLearner` describes its settings."""

    _name = "perceptron"
    _usual_grid: ClassVar = {"max_iterations": [3, 5, 10, 20, 40]}

    def __init__(
        self,
        *,
        max_iterations: int | None = None,
        epsilon: float = 0.0,
        min_count: int = 1,
        all_pairs: bool | None = None,
    ) -> None:
        self.max_iterations = max_iterations
        self.epsilon = epsilon
        self.min_count = min_count
        self.all_pairs = all_pairs

    def _rule(self) -> _online.Rule:
        return _online.Rule("perceptron", averaging=True)

    def _usual_margin(self, task: Task) -> float:
        return 1.5 * (task.dataset.squared_norm + 1)


class PassiveAggressive(OnlineLearner):
    """Makes the least change that lets the right labels win by a margin, as CRFsuite's `pa` does.

    slack: "linear" (PA-I) caps each step at `c`, "squared" (PA-II) softens it by 1 / (2 c), and "none" takes it whole.
    error_sensitive: the margin is the root of the number of wrong tokens, and not 1.
    averaging: the model is the mean of the weights after each sequence, and not the last.

    `OnlineLearner` describes the other settings.
    """

    _name = "passive-aggressive"
    _usual_grid: ClassVar = {"c": [0.001, 0.003, 0.01, 0.1, 1]}

    def __init__(
        self,
        *,
        c: float = 1.0,
        slack: str = "linear",
        error_sensitive: bool = True,
        averaging: bool = True,
        max_iterations: int | None = None,
        epsilon: float = 0.0,
        min_count: int = 1,
        all_pairs: bool | None = None,
    ) -> None:
        self.c = c
        self.slack = slack
        self.error_sensitive = error_sensitive
        self.averaging = averaging
        self.max_iterations = max_iterations
        self.epsilon = epsilon
        self.min_count = min_count
        self.all_pairs = all_pairs

    def _check(self) -> None:
        check_choice("slack", self.slack, SLACKS)
        super()._check()

    def _own_settings(self) -> dict[str, Any]:
        switches = {"error_sensitive": bool(self.error_sensitive), "averaging": bool(self.averaging)}
        return {"c": float(self.c), "slack": self.slack, **switches}

    def _rule(self) -> _online.Rule:
        return _online.Rule(self.slack, bool(self.averaging), bool(self.error_sensitive), self.c)


class AROW(OnlineLearner):
    """Adaptive regularisation of weights, CRFsuite's `arow`: a weight moves less the more often it has moved.

    variance: how free each weight is at first.
    gamma: the larger, the shorter the steps.

    `OnlineLearner` describes the other settings.
    """

    _name = "arow"
    _usual_grid: ClassVar = {"gamma": [1, 3, 10, 30, 100]}

    def __init__(
        self,
        *,
        variance: float = 1.0,
        gamma: float = 1.0,
        max_iterations: int | None = None,
        epsilon: float = 0.0,
        min_count: int = 1,
        all_pairs: bool | None = None,
    ) -> None:
        self.variance = variance
        self.gamma = gamma
        self.max_iterations = max_iterations
        self.epsilon = epsilon
        self.min_count = min_count
        self.all_pairs = all_pairs

    def _own_settings(self) -> dict[str, Any]:
        return {"variance": float(self.variance), "gamma": float(self.gamma)}

    def _rule(self) -> _online.Rule:
        return _online.Rule("arow", averaging=False, variance=self.variance, gamma=self.gamma)
