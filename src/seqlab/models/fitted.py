"""What an estimator learns: labels, and weights for the caller's own features."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core import crfsuite as _crfsuite
from seqlab._core import estimator as _estimator
from seqlab._core import features as _features
from seqlab.models import file, linear
from seqlab.models.component import Arrays, Component, vectors_named
from seqlab.models.names import Names

Label = str | int


def predictor_for(arrays: Arrays, labels: Sequence[Label], width: int | None) -> _estimator.Predictor:
    return _estimator.Predictor(_features.Weights(len(labels), arrays), tuple(labels), width)


@dataclass(frozen=True, eq=False, repr=False)
class EstimatorModel(Component):
    """A fitted estimator's labels and weights. It is immutable, so threads and copies of an estimator can share it."""

    kind = "estimator"

    labels: list[str | int | bool]
    weights: Arrays
    names: Arrays
    """The name of each feature that has weights."""
    training: dict[str, Any]
    """The learner's name and settings."""
    width: int | None = None
    """The width of the matrices that it was fitted to, if the features came as matrices."""
    objective: float | None = None
    converged: bool = False
    chosen: dict[str, float] = field(default_factory=dict)
    """The settings that training took from the data."""

    def __post_init__(self) -> None:
        if len({*map(type, self.labels)}) != 1 or len(set(self.labels)) != len(self.labels):
            raise ValueError("its labels are not distinct and of one type")
        if not 0 <= (self.width or 0) < 1 << 63:
            raise ValueError("its width is out of range")
        vectors_named(self.weights, [*linear.EMPTY, "transitions"])
        if any((keys[1:] < keys[:-1]).any() for keys in (self.weights["dense_keys"], self.weights["sparse_keys"])):
            raise ValueError("its features are out of order")
        _ = self.predictor, self.named_keys  # making them checks the rest

    @classmethod
    def of(cls, labels: Sequence[Label], weights: Arrays, names: Names, **record: Any) -> "EstimatorModel":
        """The model of these weights. `names` may also hold features that got none."""
        return cls(list(labels), weights, names.of(linear.feature_keys(weights)).arrays(), **record)

    @classmethod
    def of_crfsuite(cls, content: bytes) -> "EstimatorModel":
        """The model in a file of CRFsuite's, which says nothing of how it was trained."""
        labels, attributes, *_ = _crfsuite.read_contents(content)
        training = {"learner": "crf", "all_pairs": False, "origin": "CRFsuite"}
        return cls.of(labels, _crfsuite.read_arrays(content), Names.from_strings(attributes), training=training)

    @functools.cached_property
    def predictor(self) -> _estimator.Predictor:
        return predictor_for(self.weights, self.labels, self.width)

    @functools.cached_property
    def named_keys(self) -> Names:
        return Names.from_arrays(linear.feature_keys(self.weights), self.names)

    @property
    def transitions(self) -> NDArray[np.float32]:
        return self.weights["transitions"].reshape(len(self.labels), -1)

    @functools.cached_property
    def feature_names(self) -> tuple[str, ...]:
        """The features that have weights, in alphabetical order."""
        return tuple(sorted(self.named_keys.strings()))

    @functools.cached_property
    def state_features(self) -> dict[tuple[str, Label], float]:
        cells, names = linear.nonzero_cells(self.weights, len(self.labels)), self.named_keys.strings()
        places = zip(np.searchsorted(self.named_keys.keys, cells.keys).tolist(), cells.labels.tolist(), strict=True)
        pairs = ((names[feature], self.labels[label]) for feature, label in places)
        return dict(zip(pairs, cells.weights.tolist(), strict=True))

    @functools.cached_property
    def transition_features(self) -> dict[tuple[Label, Label], float]:
        return {
            (self.labels[before], self.labels[after]): float(self.transitions[before, after])
            for before, after in np.argwhere(self.transitions).tolist()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return _opened, (file.to_bytes(self.to_tree()),)


def _opened(content: bytes) -> EstimatorModel:
    """Users' pickles name this function, so it must stay in this module."""
    return EstimatorModel.from_tree(file.from_bytes(memoryview(content)))
