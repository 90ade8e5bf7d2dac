"""The BiLSTM-CRF's settings."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import Any, NamedTuple

from seqlab._core import neural as _neural
from seqlab.base.paths import StrPath
from seqlab.features import Features
from seqlab.learners.parameters import Parameters
from seqlab.models.network import PRECISIONS, Layers
from seqlab.template import Template


class Schedule(NamedTuple):
    """How a network is trained and stored."""

    optimizer: str = "adam"
    learning_rate: float = 0.002
    clip: float = 5.0
    dropout: float = 0.5
    word_dropout: float = 0.4
    batch_size: int = 16
    epochs: int | None = None
    patience: int | None = None
    averaging: bool = True
    precision: str = "int8"


_CHOICES = {
    "characters": ("none", "lstm", "cnn", "both"),
    "output": ("crf", "softmax"),
    "optimizer": ("adam", "sgd"),
    "precision": PRECISIONS,
}
_COUNTS = {
    **dict.fromkeys(("word_size", "character_size", "filters", "spelling_size", "hidden_size"), (1, _neural.MAX_SIZE)),
    "feature_size": (0, _neural.MAX_SIZE),
    "epochs": (0, 100_000),
    **dict.fromkeys(("batch_size", "patience"), (1, 100_000)),
}

NETWORK_FEATURES: dict[str, Any] = {"window": 0}
"""In place of the defaults of `Features`: the LSTM sees a token's neighbours by itself."""


@dataclass(kw_only=True, repr=False, eq=False)
class LSTM(Parameters):
    """A BiLSTM-CRF, for `seqlab.train(documents, learner=LSTM(...))`. Training needs PyTorch; tagging does not.

    A setting that is None is that of the model to start from, or else the preset's, or else the default.
    docs/lstm.md has them all. Training leaves `history_`, with the loss and the dev score of each epoch.

    characters: how words are spelled out: "cnn", "lstm", "both" or "none".
    output: "crf" or "softmax".
    word_size: of the word vectors, unless vectors are given.
    spelling_size, hidden_size: of each direction of the characters' LSTM and of the sentence's.
    feature_size: of the input that term lists, clusters, shapes and other columns make. With 0 there is none.
    word_dropout: how often a word trains with the vector of unknown words.
    patience: with a dev set, how many epochs may pass with no better score.
    averaging: whether the model gets a running mean of the weights, or the latest.
    precision: "int8" stores the recurrent weights as bytes, and tags much faster than "float32".
    device: where PyTorch trains, such as "cuda".
    checkpoint: a file that is written after each epoch. The same call goes on from it.
    """

    characters: str | None = None
    output: str | None = None
    word_size: int | None = None
    character_size: int | None = None
    filters: int | None = None
    spelling_size: int | None = None
    feature_size: int | None = None
    hidden_size: int | None = None
    peepholes: bool | None = None
    optimizer: str | None = None
    learning_rate: float | None = None
    clip: float | None = None
    dropout: float | None = None
    word_dropout: float | None = None
    batch_size: int | None = None
    epochs: int | None = None
    patience: int | None = None
    averaging: bool | None = None
    precision: str | None = None
    device: str = "cpu"
    checkpoint: StrPath | None = None

    def __post_init__(self) -> None:
        self.history_: list[dict[str, Any]] = []

    def _given(self) -> dict[str, Any]:
        """As plain values, which JSON takes."""
        given = {name: getattr(self, name) for name in (*Layers._fields, *Schedule._fields)}
        usual = Layers._field_defaults | Schedule._field_defaults
        return {
            name: operator.index(value) if name in _COUNTS else type(usual[name])(value)
            for name, value in given.items()
            if value is not None
        }

    def _check(self) -> None:
        """Also fails at once, and not after word2vec has run, if PyTorch or the device is missing."""
        for name, value in self._given().items():
            if name in _CHOICES and value not in _CHOICES[name]:
                raise ValueError(f"{name} must be one of {', '.join(_CHOICES[name])}, not {value!r}")
            if name in _COUNTS and not _COUNTS[name][0] <= value <= _COUNTS[name][1]:
                raise ValueError(f"{name} must be from {_COUNTS[name][0]} to {_COUNTS[name][1]:,}, not {value}")
            if name in ("learning_rate", "clip") and not 0 < value < math.inf:
                raise ValueError(f"{name} must be a finite number above 0, not {value}")
            if name.endswith("dropout") and not 0 <= value < 1:
                raise ValueError(f"{name} must be 0 or more and below 1, not {value}")
        for name in ("peepholes", "averaging"):
            if getattr(self, name) not in (None, True, False):
                raise ValueError(f"{name} must be True or False, not {getattr(self, name)!r}")
        from seqlab.torch.trainer import device_named

        device_named(self.device)

    def _settled(
        self, preset: dict[str, Any] | None, earlier: dict[str, Any] | None, features: Features | Template | None
    ) -> tuple[Layers, Schedule]:
        """`earlier` are the settings of the network to start from."""
        for name, value in self._given().items():
            if earlier and name in Layers._fields and value != earlier[name]:
                raise ValueError(f"the model to start from has {name}={earlier[name]!r}, which cannot change")
        if isinstance(features, Template) and features.edge_lines:
            raise ValueError("an LSTM cannot read a template's B lines that have macros")
        usual = earlier or preset or {}
        knows = isinstance(features, Template) or (features or Features())._replace(vectors=None).has_knowledge
        if knows and self.feature_size == 0:
            raise ValueError(
                "with feature_size=0 the network cannot read templates, clusters, term lists or other models"
            )
        chosen = {name: value for name, value in usual.items() if not (knows and (name, value) == ("feature_size", 0))}
        chosen |= self._given()
        layers, schedule = (
            {name: chosen[name] for name in kind._fields if name in chosen} for kind in (Layers, Schedule)
        )
        return Layers(**layers), Schedule(**schedule)
