"""What a model holds, for `seqlab inspect`."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from seqlab.models import file, linear
from seqlab.models.fitted import EstimatorModel
from seqlab.models.tagger_model import TaggerModel


def summary(model: TaggerModel | EstimatorModel, version: int) -> tuple[dict[str, Any], dict[str, str]]:
    """The model's settings, sizes and transitions as JSON values, and its parts' own rows of description."""
    found, tensors = file.split(model.to_tree())
    if isinstance(model, TaggerModel):
        layer, [settings] = model.layer, found.pop("layers")
        transitions, counts = layer.transitions, layer.scorer.counts()
        counts["num_weights"] += int(np.count_nonzero(transitions))
        training = layer.training | {"keep_rare": found.pop("keep_rare"), "preset": found.pop("preset")}
        found |= {"recall": found.pop("curve"), "training": training, "context": layer.context is not None}
        found |= {"scorer": layer.scorer.kind, "labels": layer.labels.names, "scheme": layer.labels.scheme}
        found = layer.scorer.inspected(settings["scorer"]) | found
        annotators = ", ".join(annotator.kind for annotator in model.annotators)
        rows = layer.scorer.describe() | {"Context": "yes" if found["context"] else "no", "Annotators": annotators}
    else:
        transitions, counts = model.transitions, linear.counts(model.weights)
        rows = {"Weights": linear.described(counts)}
    sizes = Counter[str]()
    for path, array in tensors.items():
        *_, holder, name = "0", *path.split("/")
        sizes[name if holder.isdigit() else holder] += array.nbytes
    labels = found["labels"]
    return _without_arrays(found) | {
        "format": version,
        "bytes": dict(sizes.most_common()),
        **{name: counts[name] for name in ("num_features", "num_weights", "num_network_weights")},
        "transitions": [[labels[a], labels[b], float(transitions[a, b])] for a, b in np.argwhere(transitions).tolist()],
    }, rows


def _without_arrays(value: Any) -> Any:
    """The settings without the references that stand for arrays in a file."""
    if isinstance(value, dict):
        kept = ((name, item) for name, item in value.items() if not (isinstance(item, dict) and file.TENSOR in item))
        return {name: _without_arrays(item) for name, item in kept}
    return list(map(_without_arrays, value)) if isinstance(value, list) else value
