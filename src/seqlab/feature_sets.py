"""From the description of a model's features to the core's object for them."""

from __future__ import annotations

from typing import Any

from seqlab._core import features as _features

# In the order of WordKind, from 1, and of View in src/cpp/features.
WORD_KINDS = ("word", "lower", "prefix", "suffix", "ngram", "shape", "short_shape", "length", "orthography")
VIEWS = ("lower", "suffix", "short_shape", "spacing", "first_word", *(f"column{n}" for n in range(1, 65)))


def feature_set(settings: dict[str, Any]) -> _features.FeatureSet:
    if settings["kind"] == "template":
        from seqlab.template import Template

        return Template(settings["template"]).core(mask_numbers=settings["mask_numbers"])
    if settings["kind"] != "text":
        raise ValueError("its features are of an unknown kind")
    return _features.TextFeatures(
        [(WORD_KINDS.index(kind) + 1, size, reach) for kind, size, reach in settings["words"]],
        [[(VIEWS.index(view), offset) for view, offset in parts] for parts in settings["conjunctions"]],
        settings["mask_numbers"],
    )
