"""Settings that go together."""

from __future__ import annotations

from typing import Any, NamedTuple

from seqlab.features import Features
from seqlab.tokenizer import Tokenizer


class Preset(NamedTuple):
    learner: str
    features: dict[str, Any]
    tokenizer: Tokenizer | None = None
    network: dict[str, Any] | None = None
    """Settings of `LSTM`, if that is the learner."""

    def applied_to(self, features: Features) -> Features:
        """Options that were changed from their defaults stay as they are."""
        usual = Features._field_defaults
        return features._replace(
            **{name: value for name, value in self.features.items() if getattr(features, name) == usual[name]}
        )


USUAL = Preset("crf", {})
PRESETS = {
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
