"""The scorer of a BiLSTM-CRF. docs/models.md lists its arrays."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqlab._core import neural as _neural
from seqlab.models.component import Arrays, Component
from seqlab.models.feature_sets import FeatureScorer
from seqlab.models.labels import LabelSet

PRECISIONS = ("int8", "float32")
_LARGEST_INTEGER = 127


@dataclass(frozen=True, kw_only=True)
class NetworkShape(Component):
    """The layers of a BiLSTM and their sizes. `seqlab.LSTM` describes each."""

    characters: str
    output: str
    word_size: int
    character_size: int
    filters: int
    spelling_size: int
    feature_size: int
    hidden_size: int
    peepholes: bool

    @property
    def has_cnn(self) -> bool:
        return self.characters in ("cnn", "both")

    @property
    def has_spelling_lstm(self) -> bool:
        return self.characters in ("lstm", "both")

    @property
    def encoded_size(self) -> int:
        """The size of the input that depends on the word alone."""
        return self.word_size + self.has_cnn * self.filters + self.has_spelling_lstm * 2 * self.spelling_size


@dataclass(frozen=True, eq=False, repr=False)
class LstmScorer(FeatureScorer):
    kind = "lstm"
    learner = "lstm"
    title = "the network"

    network: NetworkShape
    precision: str

    def __post_init__(self) -> None:
        shape = self.network
        optional = {
            "sentence.scales": self.precision == "int8",
            "sentence.peepholes": shape.peepholes,
            "spelling.peepholes": shape.peepholes and shape.has_spelling_lstm,
            "spelling.bias": shape.has_spelling_lstm,
            "cnn.weights": shape.has_cnn,
        }
        if self.precision not in PRECISIONS or any(said != (name in self.weights) for name, said in optional.items()):
            raise ValueError("its network is not the one that it describes")
        if any(array.dtype != np.uint64 for name, array in self.weights.items() if name.endswith("_keys")):
            raise ValueError("its network's keys are not 64-bit whole numbers")

    def native(self, labels: LabelSet) -> _neural.Network:
        keys = {name: array for name, array in self.weights.items() if name.endswith("_keys")}
        floats = {name: array for name, array in self.weights.items() if name not in keys}
        return _neural.Network(floats, keys, self.features.core, self.features.number_mask)

    def inspected(self, fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"network": fields["network"] | {"precision": self.precision}}

    def describe(self) -> dict[str, str]:
        shape = ", ".join(f"{name}={value}" for name, value in self.network.to_tree().items())
        size = self.counts()["num_network_weights"]
        return self.features.describe() | {"Network": f"{size:,} weights: {shape}, precision={self.precision}"}

    def counts(self) -> Counter[str]:
        sizes = (array.size for name, array in self.weights.items() if not name.endswith(("_keys", ".scales")))
        return Counter(num_network_weights=sum(sizes))


def stored(arrays: Arrays, precision: str) -> Arrays:
    """The arrays to save. With "int8", recurrent weights are bytes with a scale for each unit, and vectors float16."""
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
