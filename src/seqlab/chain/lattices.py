"""Inference by label names, for taggers and estimators: n-best, marginals, and labels pinned or ruled out."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab._core import chain as _core
from seqlab.chain.batch import positive
from seqlab.errors import DataError

Pinned = Mapping[int, Any]
"""The label that the token at each position must take, or the labels among which it must choose."""
RuledOut = Mapping[int, Any]
"""The label, or the labels, that the token at each position may not take."""
Scores = NDArray[np.float32]


class Labelling(NamedTuple):
    """A label for each token of one sentence."""

    # The core fills these fields in this order (src/cpp/python/register_chain.cpp).
    labels: list[Any]
    probability: float
    """The labelling's probability among those that agree with what was pinned and ruled out."""
    score: float
    """The sum of the labelling's emissions and transitions."""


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
        self._labels = tuple(labels)
        lengths = list(map(len, emissions))
        self._offsets = list(itertools.accumulate(lengths, initial=0))
        self._allowed: NDArray[np.uint8] | None = None
        for row, named in self._named(pinned, "pinned"):
            row &= named
        for row, named in self._named(ruled_out, "ruled_out"):
            row &= ~named
        # The scores are a model's own, so the checks of `seqlab.chain`, which take longer than a sentence, are spared.
        shared = [transitions] if isinstance(transitions, np.ndarray) else transitions
        self._batch = _core.Batch(
            emissions, shared, lengths, self._offsets[:-1], len(labels), None, self._allowed, None, None, threads
        )

    def best(self) -> list[list[Any]]:
        path = np.empty(self._offsets[-1], np.int64)
        self._batch.viterbi(path, np.empty(len(self._offsets) - 1))
        return self._by_sequence([self._labels[number] for number in path.tolist()])

    def n_best(self, count: int) -> list[list[Labelling]]:
        return self._batch.labellings(positive(count, "count"), self._labels, Labelling)

    def marginals(self) -> list[Scores]:
        rows = np.zeros((self._offsets[-1], len(self._labels)), np.float32)
        self._batch.marginals(rows)
        return self._by_sequence(rows)

    def _by_sequence(self, rows: Any) -> list[Any]:
        return [rows[first:stop] for first, stop in itertools.pairwise(self._offsets)]

    def _named(
        self, given: Iterable[Mapping[int, Any] | None] | None, option: str
    ) -> Iterable[tuple[NDArray[np.uint8], NDArray[np.bool_]]]:
        """For each token that an option names, its row of `_allowed`, and which labels the option names."""
        if given is None:
            return
        if isinstance(given, Mapping) or len(given := list(given)) != len(self._offsets) - 1:
            raise DataError(
                f"{option} must be a list with a dict or None for each of {len(self._offsets) - 1} sequences"
            )
        for index, by_position in enumerate(given):
            if by_position is None:
                continue
            if not isinstance(by_position, Mapping):
                raise DataError(f"sequence {index}: {option} must be a dict from positions to labels")
            if self._allowed is None:
                self._allowed = np.ones((self._offsets[-1], len(self._labels)), np.uint8)
            rows = self._allowed[self._offsets[index] : self._offsets[index + 1]]
            for position, labels in by_position.items():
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
            mask[self._labels.index(label)] = True
        return mask
