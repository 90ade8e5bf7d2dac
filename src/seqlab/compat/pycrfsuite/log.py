"""Writes the training log in CRFsuite's layout, and applies its rules for stopping."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab.compat.pycrfsuite._dumpparser import read_header
from seqlab.compat.pycrfsuite.sequences import CollectedSequences
from seqlab.models.component import Arrays
from seqlab.models.fitted import predictor_for

_TITLES = {
    "lbfgs": "L-BFGS optimization",
    "l2sgd": "Stochastic Gradient Descent (SGD)",
    "ap": "Averaged perceptron",
    "pa": "Passive Aggressive",
    "arow": "Adaptive Regularization of Weights (AROW)",
}
_SOLVERS = {"lbfgs": "L-BFGS", "l2sgd": "SGD"}
_FIGURES = {
    "objective": "Loss: {:f}",
    "norm": "Feature norm: {:f}",
    "slope_norm": "Error norm: {:f}",
    "nonzero": "Active features: {}",
    "trials": "Line search trials: {}",
    "step": "Line search step: {:f}",
}
_NEAR = 0.005  # as a fraction of the optimum
_FEATURE_COUNT = slice(56, 60)  # the bytes of the model file that hold the number of features


class Pace(NamedTuple):
    """How seqlab's passes keep ahead of a limited number of CRFsuite's iterations."""

    steps: int = 1
    """The passes in each iteration."""
    enough: float = math.inf
    """From this iteration on, training stops once it is proved to be near the optimum."""


class Holdout:
    """Scores the held-out group after each iteration, by CRFsuite's rules."""

    def __init__(self, examples: CollectedSequences, numbers: NDArray[np.intp]) -> None:
        self._labels = list(examples.labels)
        self._sequences = [examples.collector.sequence(number) for number in numbers.tolist()]
        self._sizes = np.array(examples.sizes)[numbers]
        self._gold = np.array(examples.codes)[np.repeat(np.isin(range(len(examples.sizes)), numbers), examples.sizes)]

    def lines(self, arrays: Arrays) -> Iterator[str]:
        size = len(self._labels)
        found = np.concatenate(predictor_for(arrays, range(size), None).predict(self._sequences, 1))
        right = found == self._gold
        counts = (np.bincount(codes, minlength=size).tolist() for codes in (found[right], found, self._gold))

        yield "Performance by label (#match, #model, #ref) (precision, recall, F1):"
        sums = np.zeros(3)
        for label, match, model, ref in zip(self._labels, *counts, strict=True):
            ratios = (match / max(model, 1), match / max(ref, 1), 2 * match / max(model + ref, 1))
            sums += ratios
            shown = ", ".join(f"{ratio:.4f}" if ref else "******" for ratio in ratios)
            yield f"    {label}: ({match}, {model}, {ref}) ({shown})"
        yield "Macro-average precision, recall, F1: ({:f}, {:f}, {:f})".format(*sums / size)
        wholly_right = np.logical_and.reduceat(right, np.cumsum(self._sizes) - self._sizes)
        for name, hits in (("Item", right), ("Instance", wholly_right)):
            yield f"{name} accuracy: {hits.sum()} / {len(hits)} ({hits.mean():.4f})"


class Log:
    """The `Watcher` that writes a run's log, and says when the run has converged."""

    counts_mistakes = False

    def __init__(
        self, say: Callable[[str], None], algorithm: str, params: dict[str, Any], holdout: Holdout | None, pace: Pace
    ) -> None:
        self.steps, self._enough = pace
        self._say = say
        self._algorithm = algorithm
        self._params = params
        self._holdout = holdout
        self._losses: list[float] = []
        self._num_weights = 0
        self._last = self._started = time.perf_counter()

    def start(self, holdout: int) -> None:
        if holdout >= 0:
            self._lines(f"Holdout group: {holdout + 1}", "")
        self._lines("Feature generation", "type: CRF1d", *self._settings(of_features=True))

    def begin(self, num_weights: int) -> None:
        self._num_weights = num_weights
        for step in range(51):
            self._say("." if step % 5 else str(step // 5))
        self._lines("", f"Number of features: {num_weights}", f"Seconds required: {self._lap():.3f}", "")
        self._lines(_TITLES[self._algorithm], *self._settings(of_features=False), "")
        self._started = self._last

    def see(self, record: dict[str, Any], extract: Callable[[], Arrays]) -> bool:
        self._lines(
            f"***** {'Epoch' if self._algorithm == 'l2sgd' else 'Iteration'} #{record['iteration']} *****",
            *(line.format(record[name]) for name, line in _FIGURES.items() if name in record),
            f"Seconds required for this iteration: {self._lap():.3f}",
            *(self._holdout.lines(extract()) if self._holdout else ()),
            "",
        )
        self._lap()
        return self._algorithm in _SOLVERS and self._has_converged(record)

    def _has_converged(self, record: dict[str, Any]) -> bool:
        losses, period = self._losses, self._params["period"]
        losses.append(record["objective"])
        if len(losses) >= self._enough and losses[-1] <= (1 + _NEAR) * record["dual"]:
            return True
        if record["slope_norm"] < self._params.get("epsilon", 0) * max(1, record["norm"]):
            return True
        # A stochastic solver's loss may rise for a while, which is no sign that it has settled.
        recent = losses[-1 - period :]
        return bool(0 < period < len(losses) and max(recent) - min(recent) < self._params["delta"] * losses[-1])

    def finish(self, converged: bool) -> None:
        if solver := _SOLVERS.get(self._algorithm):
            reason = "the stopping criteria" if converged else "the maximum number of iterations"
            self._lines(f"{solver} terminated with {reason}")
        self._lap()
        self._lines(f"Total seconds required for training: {self._last - self._started:.3f}", "")

    def stored(self, file: bytes, num_attributes: int) -> None:
        header = read_header(file)
        self._lines(
            "Storing the model",
            f"Number of active features: {int.from_bytes(file[_FEATURE_COUNT], 'little')} ({self._num_weights})",
            f"Number of active attributes: {header['num_attrs']} ({num_attributes})",
            f"Number of active labels: {header['num_labels']} ({header['num_labels']})",
            f"Seconds required: {self._lap():.3f}",
            "",
        )

    def _settings(self, *, of_features: bool) -> list[str]:
        return [
            f"{name}: {value:{'f' if isinstance(value, float) else 's' if isinstance(value, str) else 'd'}}"
            for name, value in self._params.items()
            if name.startswith("feature.") == of_features
        ]

    def _lines(self, *lines: str) -> None:
        for line in lines:
            self._say(f"{line}\n")

    def _lap(self) -> float:
        before, self._last = self._last, time.perf_counter()
        return self._last - before
