"""Inference by label names, for taggers and estimators: n-best, marginals, and labels pinned or ruled out."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab import chain
from seqlab.errors import DataError

Pinned = Mapping[int, Any]
"""The label that the token at each position must take, or the labels among which it must choose."""
RuledOut = Mapping[int, Any]
"""The label, or the labels, that the token at each position may not take."""
Scores = NDArray[np.float32]


class Labelling(NamedTuple):
    """A label for each token of one sentence."""

    labels: list[Any]
    probability: float
    """Among the labellings that agree with what was pinned and ruled out."""
    score: float
    """The sum of its emissions and transitions."""


class Lattices:
    """The scores of some sequences, and the labels that their tokens may take."""

    def __init__(
        self,
        labels: Sequence[Any],
        emissions: Sequence[Scores],
        transitions: Scores | Sequence[Scores],
        pinned: Iterable[Pinned | None] | None,
        ruled_out: Iterable[RuledOut | None] | None,
        threads: int,
    ) -> None:
        self._labels = labels
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._scores = (emissions, transitions)
        self._options: dict[str, Any] = {"threads": threads}
        if pinned is not None or ruled_out is not None:
            allowed = self._options["allowed"] = [np.ones(scores.shape, bool) for scores in emissions]
            for row, named in self._named(pinned, "pinned", allowed):
                row &= named
            for row, named in self._named(ruled_out, "ruled_out", allowed):
                row &= ~named

    def best(self) -> list[list[Any]]:
        return [self._names(path) for path in chain.viterbi(*self._scores, **self._options)]

    def n_best(self, count: int) -> list[list[Labelling]]:
        found = chain.n_best(*self._scores, count, **self._options)
        totals = chain.log_partition(*self._scores, **self._options)
        return [
            [Labelling(self._names(path), probability(path.score, total), path.score) for path in paths]
            for paths, total in zip(found, totals, strict=True)
        ]

    def marginals(self) -> list[Scores]:
        return list(chain.marginals(*self._scores, **self._options))

    def _names(self, path: chain.Path) -> list[Any]:
        return [self._labels[number] for number in path.labels.tolist()]

    def _named(
        self, given: Iterable[Mapping[int, Any] | None] | None, option: str, allowed: list[NDArray[np.bool_]]
    ) -> Iterable[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
        """For each token that an option names, its row of `allowed`, and which labels the option names."""
        if given is None:
            return
        if isinstance(given, Mapping) or len(given := list(given)) != len(allowed):
            raise DataError(f"{option} must be a list with a dict or None for each of {len(allowed)} sequences")
        for index, (by_position, rows) in enumerate(zip(given, allowed, strict=True)):
            if not isinstance(by_position, Mapping | None):
                raise DataError(f"sequence {index}: {option} must be a dict from positions to labels")
            for position, labels in (by_position or {}).items():
                if not isinstance(position, numbers.Integral):
                    raise DataError(f"sequence {index}: {option}'s keys must be positions, which are integers")
                place = f"sequence {index}, token {position}"
                if not 0 <= position < len(rows):
                    raise DataError(f"{place}: {option} names it, but there are {len(rows)} tokens")
                yield rows[int(position)], self._mask(labels, f"{place}: {option}")

    def _mask(self, labels: Any, subject: str) -> NDArray[np.bool_]:
        mask = np.zeros(len(self._labels), bool)
        for label in labels if isinstance(labels, Collection) and not isinstance(labels, str) else [labels]:
            if label not in self._labels:
                raise DataError(f"{subject} names a label that the model lacks; it has {list(self._labels)}")
            mask[self._numbers[label]] = True
        return mask


def shaped(scores: Iterable[tuple[Scores, Scores]], num_labels: int) -> list[tuple[Scores, Scores]]:
    """The flat emissions and transitions that the core's tagger gives, in the shapes that the chain takes."""
    square = (num_labels, num_labels)
    return [
        (
            emissions.reshape(-1, num_labels),
            steps.reshape(square if steps.size == num_labels**2 else (-1, *square)),
        )
        for emissions, steps in scores
    ]


def probability(log_part: float, log_whole: float) -> float:
    """Rounding can make the part seem the larger."""
    return math.exp(min(log_part - log_whole, 0))
