"""Settings that go together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from seqlab.document import Document
from seqlab.features import Features
from seqlab.patterns import IDENTIFIERS, joined
from seqlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from seqlab.tagger import Tagger


class Preset(NamedTuple):
    learner: str
    features: dict[str, Any]
    tokenizer: Tokenizer | None = None
    network: dict[str, Any] | None = None
    """Settings of `LSTM`, if that is the learner."""
    linear: dict[str, dict[str, Any]] | None = None
    """Settings of the linear learners, by name."""
    redacts: bool = False
    """It also trains on restyled copies of the documents, and measures the recall dial."""

    def tokenizer_for(self, documents: Sequence[Document]) -> Tokenizer:
        """A paper's is fixed. Any other gets the joins that match the tokens which the documents came with."""
        if self.tokenizer and not self.redacts:
            return self.tokenizer
        return Tokenizer((self.tokenizer or Tokenizer()).rule, joins=Tokenizer.matching(documents).joins)

    def applied_to(self, features: Features) -> Features:
        """Options that the caller chose stay as they are, but patterns add to the preset's."""
        if features.patterns and "patterns" in self.features:
            features = features._replace(patterns=joined(self.features["patterns"], features.patterns))
        return features._replace(**{name: value for name, value in self.features.items() if not features._is_set(name)})


USUAL = Preset("crf", {})
PRESETS = {
    "deid": Preset(
        "crf",
        {"window": 3, "patterns": IDENTIFIERS, "fields": True, "one_case": True, "sections": False, "context": False},
        Tokenizer("cautious"),
        network={"learning_rate": 0.004, "word_dropout": 0.3},
        linear={"crf": {"c2": 1.0, "label_weights": {"*": 60.0, "O": 5.0}}},
        redacts=True,
    ),
    "tang2013": Preset(
        "ssvm",
        {
            "affixes": 3,
            "ngrams": (),
            "prefixes": None,
            "sections": True,
            "context": False,
            "combinations": ("section lower",),
        },
    ),
    "liu2017": Preset(
        "crf",
        {"ngrams": (), "sections": True, "place": True, "context": False},
        Tokenizer("liu2017"),
        {
            "characters": "lstm",
            "word_size": 50,
            "character_size": 25,
            "filters": 25,
            "spelling_size": 25,
            "feature_size": 0,
            "hidden_size": 100,
            "peepholes": True,
            "optimizer": "sgd",
            "learning_rate": 0.005,
            "dropout": 0.5,
            "word_dropout": 0.0,
            "clip": 5.0,
            "epochs": 50,
            "patience": 50,
            "averaging": False,
        },
    ),
}


def preset_named(name: str | None) -> Preset:
    if name is not None and name not in PRESETS:
        raise ValueError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return USUAL if name is None else PRESETS[name]


def preset_for(name: str | None, start: Tagger | None) -> Preset:
    """A model that was made to redact is trained further in the same way."""
    return preset_named(name if start is None else start._model.settings["training"].get("preset"))
