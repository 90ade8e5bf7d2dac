"""Turns a file of format 1 into the tree of format 2. Nothing else knows that format.

Format 1 had one dict of settings and tensors named `part.array`. Every model had linear weights, which also held its
transitions and the weights of its document context.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from seqlab._core import features as _features
from seqlab.errors import ModelError
from seqlab.models import linear
from seqlab.models.component import Arrays, Tree
from seqlab.models.labels import LabelSet

_RENAMED = {"edge_keys": "transition_feature_keys", "edges": "transition_features"}
_COUNTS = ("never", "once", "2-3", "4+")
_PLACES = ("", " (first word)", " (last word)", " (inside)")


def from_format_1(settings: Tree, tensors: Arrays) -> Tree:
    if settings["kind"] == "checkpoint":
        raise ModelError("this is a checkpoint of an earlier seqlab; finish that training with it, or delete the file")

    def part(prefix: str) -> Arrays:
        return {name.removeprefix(prefix): array for name, array in tensors.items() if name.startswith(prefix)}

    def inner(listed: Sequence[Tree], prefix: str) -> list[Tree]:
        return [from_format_1(one, part(f"{prefix}{number}.")) for number, one in enumerate(listed, 1)]

    weights = {_RENAMED.get(name, name): array for name, array in part("linear.").items()}
    if settings["kind"] != "tagger":
        kept = {name: settings[name] for name in ("kind", "labels", "width", "training", "chosen")}
        return {**kept, **settings["outcome"], "weights": weights, "names": part("names.")}

    old, training = settings["features"], dict(settings["training"])
    labels, context = LabelSet(settings["labels"], settings["scheme"]), None
    transitions = weights.pop("transitions").reshape(len(labels.names), -1)
    if old.get("context"):
        linear.for_tagging(weights, len(labels.names))  # checks the arrays before they are cut
        known = linear.feature_keys(weights)
        keys = [
            keys[linear.find(known, keys)[0]] for keys in map(_features.attribute_keys, _context_names(labels.types))
        ]
        context, weights = linear.parted(weights, np.concatenate(keys), len(labels.names))

    if old["kind"] == "ensemble":
        scorer = {"kind": "ensemble", "members": inner(old["members"], "member"), "weights": old["weights"]}
    else:
        features = {name: old[name] for name in ("kind", "mask_numbers")}
        features["shared_numbers"] = tensors.get("numbers.shared", np.zeros(0, np.uint64))
        if old["kind"] == "template":
            features["template"] = old["template"]
        else:
            features |= {name: old[name] for name in ("words", "conjunctions", "columns")} | {
                "reaches": old["tables"],
                "tables": {name: part(f"{name}.") for name, _ in old["tables"]},
                "terms": part("terms."),
                "term_counts": old["terms"] or [],
                "patterns": old.get("patterns", []),
                "models": inner(old["models"], "model"),
            }
        scorer = {"kind": "linear", "features": features, "weights": weights}
        if (network := settings.get("network")) is not None:
            precision = network.pop("precision")
            scorer |= {"kind": "lstm", "network": network, "precision": precision, "weights": part("lstm.")}
    layer = {"labels": labels.to_dict(), "scorer": scorer, "transitions": transitions, "context": context}
    return {
        "kind": "tagger",
        "tokenizer": settings["tokenizer"],
        "no_break_contexts": tensors["tokenizer.unbroken"],
        "keep_rare": training.pop("keep_rare"),
        "preset": training.pop("preset", None),
        "layers": [layer | {"training": training}],
        "annotators": [],
        "curve": settings.get("recall"),
    }


def _context_names(types: Sequence[str]) -> Iterator[list[str]]:
    """Every name that a feature of document context could have, in a list for each type."""
    kinds = ["no span", *(f"<{name}>" for name in types)]
    for kind in kinds:
        short = [f"short for {kind}", f"in brackets after {kind}"]
        found = [f"found as {kind}, here {how}" for how in ("too", "as another type", "in part", "not")]
        names = [
            *short,
            *found,
            *(f"{name}, found {count}" for name in short for count in _COUNTS),
            *(f"{name}, found {a}, missed {b}" for name, a, b in itertools.product(found, _COUNTS, _COUNTS)),
            *(f"the long form of {kind}, found {count}, is {other}" for count in _COUNTS for other in kinds),
        ]
        yield [name + place for name in names for place in _PLACES]
