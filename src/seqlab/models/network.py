"""A BiLSTM-CRF's settings and arrays, as a model file holds them. docs/models.md lists the arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from seqlab._core import features as _features
from seqlab._core import neural as _neural
from seqlab.models.feature_sets import number_mask

if TYPE_CHECKING:
    from seqlab.models.file import Arrays, Model

PRECISIONS = ("int8", "float32")
_LARGEST_INTEGER = 127


class Layers(NamedTuple):
    """The shape of a network."""

    characters: str = "cnn"
    output: str = "crf"
    word_size: int = 100
    character_size: int = 25
    filters: int = 50
    spelling_size: int = 25
    feature_size: int = 32
    hidden_size: int = 100
    peepholes: bool = False

    @property
    def has_cnn(self) -> bool:
        return self.characters in ("cnn", "both")

    @property
    def has_spelling_lstm(self) -> bool:
        return self.characters in ("lstm", "both")

    @property
    def encoded_size(self) -> int:
        """Of the input that depends on the word alone."""
        return self.word_size + self.has_cnn * self.filters + self.has_spelling_lstm * 2 * self.spelling_size


def stored(arrays: Arrays, precision: str) -> Arrays:
    """With "int8", the recurrent weights are bytes with a scale for each gate's unit, and vectors have 16 bits."""
    if precision == "float32":
        return arrays
    recurrent = arrays["sentence.recurrent"]
    scales = np.maximum(np.abs(recurrent).max(axis=1), 1e-20) / _LARGEST_INTEGER
    halved = {name: array.astype(np.float16) for name, array in arrays.items() if name.endswith("_vectors")}
    rounded = np.rint(recurrent / scales[:, None]).astype(np.int8)
    return arrays | halved | {"sentence.recurrent": rounded, "sentence.scales": scales}


def as_floats(arrays: Arrays) -> Arrays:
    """The inverse of `stored`, but for its rounding."""
    floats = {name: array if name.endswith("_keys") else array.astype(np.float32) for name, array in arrays.items()}
    if "sentence.scales" in floats:
        floats["sentence.recurrent"] *= floats.pop("sentence.scales")[:, None]
    return floats


def scorer_maker(model: Model, features: _features.FeatureSet) -> _features.ScorerMaker:
    """The network that reads these features, if the model has one, and otherwise the features themselves."""
    if "network" not in model.settings:
        return features
    arrays = model.component("lstm")
    said = dict(model.settings["network"])
    precision, layers = said.pop("precision"), Layers(**said)
    optional = {
        "sentence.scales": precision == "int8",
        "sentence.peepholes": layers.peepholes,
        "spelling.peepholes": layers.peepholes and layers.has_spelling_lstm,
        "spelling.bias": layers.has_spelling_lstm,
        "cnn.weights": layers.has_cnn,
    }
    if precision not in PRECISIONS or any(is_said != (name in arrays) for name, is_said in optional.items()):
        raise ValueError("its network is not the one that it describes")
    keys = {name: arrays.pop(name) for name in list(arrays) if name.endswith("_keys")}
    return _neural.Network(arrays, keys, features, len(model.settings["labels"]), number_mask(model))
