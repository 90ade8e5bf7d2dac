"""From a model's description of its features to the core's object for them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from seqlab._core import features as _features
from seqlab._core import stages as _stages
from seqlab._core import tagger as _tagger
from seqlab.models.file import Model
from seqlab.models.nesting import stacked_models

# In the order of WordKind, from 1, and of View and Mark in src/cpp/features.
WORD_KINDS = ("word", "lower", "prefix", "suffix", "ngram", "shape", "short_shape", "length", "orthography")
PLACES = ("sentence_length", "sentence_place", "token_place")
FIELDS = ("field", "field_place", "echo")
RUNS = ("run", "run_head", "run_tail", "run_before", "run_after")
VIEWS = (
    *("lower", "suffix", "short_shape", "spacing", "first_word"),
    *(f"column{number}" for number in range(1, 65)),
    *("term", "concept", "section", *PLACES),
    *(f"model{number}" for number in range(1, _stages.MAX_STACKED_MODELS + 1)),
    *("pattern", *FIELDS, "pattern_before", "pattern_after", "one_case", *RUNS),
)
TABLE_ARRAYS = ("keys", "entries", "starts", "codes", "values")
SHARED_NUMBERS = "numbers.shared"
TERM_ARRAYS = ("keys", "types", "concepts", "longest")


def number_mask(model: Model) -> _features.NumberMask:
    shared = model.tensors.get(SHARED_NUMBERS, np.zeros(0, np.uint64))
    return _features.NumberMask(model.settings["features"]["mask_numbers"], shared)


def feature_set(model: Model, open_tagger: Callable[[Model], _tagger.Tagger]) -> _features.FeatureSet:
    """`open_tagger` opens the models whose labels this one reads."""
    settings, tensors = model.settings["features"], model.tensors
    if settings["kind"] == "template":
        from seqlab.template import Template

        return Template(settings["template"]).core(mask_numbers=number_mask(model))
    if settings["kind"] != "text":
        raise ValueError("its features are of an unknown kind")

    read = {view for parts in settings["conjunctions"] for view, _ in parts}
    stages = [open_tagger(inner).as_stage(number) for number, inner in enumerate(stacked_models(model))]
    if settings["terms"]:
        stages.append(_stages.terms(*(tensors[f"terms.{array}"] for array in TERM_ARRAYS)))
    if "section" in read:
        stages.append(_stages.sections())
    if read.intersection(PLACES):
        stages.append(_stages.places())
    if read.intersection(FIELDS):
        stages.append(_stages.fields())
    if "one_case" in read:
        stages.append(_stages.one_case())
    if read.intersection(RUNS):
        stages.append(_stages.letter_runs())
    if settings.get("patterns"):
        from seqlab.patterns import parse_all

        named = parse_all(settings["patterns"])
        stages.append(_stages.patterns([(_features.hash_text(name), steps) for name, steps in named]))
    return _features.TextFeatures(
        [(WORD_KINDS.index(kind) + 1, size, reach) for kind, size, reach in settings["words"]],
        [
            _stages.WordTable(_features.hash_text(name), reach, *(tensors[f"{name}.{array}"] for array in TABLE_ARRAYS))
            for name, reach in settings["tables"]
        ],
        [[(VIEWS.index(view), offset) for view, offset in parts] for parts in settings["conjunctions"]],
        stages,
        number_mask(model),
    )
