"""What an estimator learns: labels, and weights for the caller's own features."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from seqlab._core import estimator as _estimator
from seqlab._core import features as _features
from seqlab.errors import ModelError
from seqlab.models import linear
from seqlab.models.file import Arrays, Model, ModelSource, named, opening
from seqlab.models.names import Names

Label = str | int
KIND = "estimator"


def predictor_for(arrays: Arrays, labels: Sequence[Label], width: int | None) -> _estimator.Predictor:
    return _estimator.Predictor(_features.Weights(len(labels), arrays), tuple(labels), width)


def model_of(arrays: Arrays, labels: Sequence[Label], names: Names, width: int | None, record: dict[str, Any]) -> Model:
    """`names` may hold features that got no weights. `record` tells how the model was trained."""
    settings = {"kind": KIND, "labels": list(labels), "width": width, **record}
    kept = names.of(linear.feature_keys(arrays))
    return Model(settings, named("linear", arrays) | named("names", kept.arrays()))


class Fitted:
    """It is immutable, so threads and copies of an estimator can share it."""

    def __init__(self, model: Model) -> None:
        settings = model.settings
        if settings["kind"] != KIND:
            raise ModelError("this model tags text, and is not an estimator; open it with seqlab.load")
        self.model = model
        self.labels: tuple[Label, ...] = tuple(settings["labels"])
        if {type(label) for label in self.labels} not in ({str}, {int}, {bool}):
            raise ValueError("its labels are not all of one type")
        if len(set(self.labels)) != len(self.labels):
            raise ValueError("its labels are not distinct")
        self.width = None if settings["width"] is None else operator.index(settings["width"])
        self.arrays = model.component("linear")
        self.predictor = predictor_for(self.arrays, self.labels, self.width)
        for keys in (self.arrays["dense_keys"], self.arrays["sparse_keys"]):
            if (keys[1:] < keys[:-1]).any():
                raise ModelError("the model is damaged: its features are out of order")
        self.names = Names.from_arrays(linear.feature_keys(self.arrays), model.component("names"))
        self.transitions = self.arrays["transitions"].reshape(len(self.labels), -1)

    @functools.cached_property
    def feature_names(self) -> tuple[str, ...]:
        """In alphabetical order."""
        return tuple(sorted(self.names.strings()))

    @functools.cached_property
    def state_features(self) -> dict[tuple[str, Label], float]:
        cells, names = linear.nonzero_cells(self.arrays, len(self.labels)), self.names.strings()
        places = zip(np.searchsorted(self.names.keys, cells.keys).tolist(), cells.labels.tolist(), strict=True)
        pairs = ((names[feature], self.labels[label]) for feature, label in places)
        return dict(zip(pairs, cells.weights.tolist(), strict=True))

    @functools.cached_property
    def transition_features(self) -> dict[tuple[Label, Label], float]:
        return {
            (self.labels[before], self.labels[after]): float(self.transitions[before, after])
            for before, after in np.argwhere(self.transitions).tolist()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return _opened, (self.model.to_bytes(),)


def _opened(source: ModelSource) -> Fitted:
    with opening(source) as model:
        return Fitted(model)
