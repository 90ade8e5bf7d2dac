"""The labels that an estimator is given, checked."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seqlab._core import learn as _learn
from seqlab.errors import DataError
from seqlab.models.fitted import Label
from seqlab.training_set.recipe import checked_weights


class Gold:
    """Each token's right label, or None if it is unknown. `labels` are `known` and then the new ones."""

    def __init__(self, y: Iterable[Iterable[Label | None]], known: Sequence[Label] = ()) -> None:
        self._sequences = [_listed(labels, index) for index, labels in enumerate(y)]
        flat = list(itertools.chain.from_iterable(self._sequences))
        self._check_types({*map(type, flat)}, known)
        plain = {label: _plain(label) for label in dict.fromkeys([*known, *flat]) if label is not None}
        self.labels = list(dict.fromkeys(plain.values()))
        numbers = {label: number for number, label in enumerate(self.labels)}
        codes = {None: _learn.UNKNOWN, **{given: numbers[label] for given, label in plain.items()}}
        self.targets = np.fromiter(map(codes.__getitem__, flat), np.uint32, len(flat))
        self.num_known = int(np.count_nonzero(self.targets != _learn.UNKNOWN))

    def check_sizes(self, sizes: Sequence[int]) -> None:
        """Raises DataError unless the labels fit X, whose sequences have these numbers of tokens."""
        if len(sizes) != len(self._sequences):
            raise DataError(f"X has {len(sizes):,} sequences but y has {len(self._sequences):,}")
        for index, (size, labels) in enumerate(zip(sizes, self._sequences, strict=True)):
            if size != len(labels):
                raise DataError(
                    f"sequence {index} has {size} tokens but {len(labels)} labels; give each token one "
                    "label, or None if it is unknown"
                )

    def accuracy(self, predicted: Sequence[Sequence[Label]], sample_weight: ArrayLike | None = None) -> float:
        """The share of the known labels that `predicted`, which holds only `labels`, has right."""
        self.check_sizes(sizes := [len(labels) for labels in predicted])
        if not self.num_known:
            raise DataError("there is nothing to score: y has no known label")
        numbers = {label: number for number, label in enumerate(self.labels)}
        codes = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(predicted)), np.uint32)
        if sample_weight is None:
            return int(np.count_nonzero(codes == self.targets)) / self.num_known
        weights = np.repeat(checked_weights(sample_weight, sizes, "sequence"), sizes)
        if not (total := weights[self.targets != _learn.UNKNOWN].sum()):
            raise DataError("there is nothing to score: every sequence with a known label has the weight 0")
        return float(weights[codes == self.targets].sum() / total)

    def _check_types(self, types: set[type], known: Sequence[Label]) -> None:
        kinds = {_kind(given) for given in {*types, *map(type, known)} - {type(None)}}
        if len(kinds) <= 1 and None not in kinds:
            return
        wanted = type(known[0]) if known else None
        for index, labels in enumerate(self._sequences):
            for position, label in enumerate(labels):
                kind = _kind(type(label))
                wanted = wanted or kind
                if label is not None and (kind is None or kind is not wanted):
                    raise DataError(
                        f"sequence {index}, token {position}: its label must be "
                        f"{f'{wanted.__name__}, as the others are' if wanted else 'str or int'}, "
                        f"or None if it is unknown, not {type(label).__name__}"
                    )


def _listed(labels: Any, index: int) -> Sequence[Any]:
    if isinstance(labels, np.ndarray):
        labels = labels.tolist()
    if isinstance(labels, list | tuple):
        return labels
    if isinstance(labels, str | bytes | Mapping | Set) or not isinstance(labels, Iterable):
        raise DataError(
            f"sequence {index}: its labels must be a list, not {type(labels).__name__}; y is a list of lists"
        )
    return list(labels)


def _kind(given: type) -> type | None:
    for kind, bases in ((str, str), (bool, (bool, np.bool_)), (int, (int, np.integer))):
        if issubclass(given, bases):
            return kind
    return None


def _plain(label: Any) -> Label:
    """The value of a NumPy scalar or of a member of an enum, as a model file can hold it."""
    if isinstance(label, str):
        return str.__str__(label)
    return bool(label) if isinstance(label, bool | np.bool_) else int(label)
