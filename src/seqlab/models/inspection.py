"""What a model file holds."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from seqlab.models import ensemble
from seqlab.models.file import FORMAT_VERSION, Model
from seqlab.models.nesting import members


def summary(model: Model) -> dict[str, Any]:
    """Its settings, sizes and transitions, as JSON values. Transitions that the scheme forbids are left out."""
    arrays, settings = model.component("linear"), model.settings
    labels = settings["labels"]
    sizes: Counter[str] = Counter()
    for name, array in model.tensors.items():
        sizes[name.partition(".")[0]] += array.nbytes
    parts = _parts(model)
    weighted = [part.component("linear") for part in parts]
    transitions = arrays["transitions"].reshape(len(labels), -1)
    network = [
        array
        for part in parts
        for name, array in part.component("lstm").items()
        if not name.endswith(("_keys", ".scales"))
    ]
    return {
        "format": FORMAT_VERSION,
        **settings,
        "bytes": dict(sizes.most_common()),
        "num_features": sum(len(part[f"{kind}_keys"]) for part in weighted for kind in ("dense", "sparse", "edge")),
        "num_weights": sum(
            int(np.count_nonzero(part[name]))
            for part in weighted
            for name in ("dense", "sparse", "edges", "transitions")
        ),
        "num_network_weights": sum(array.size for array in network),
        "transitions": [[labels[a], labels[b], float(transitions[a, b])] for a, b in np.argwhere(transitions).tolist()],
    }


def _parts(model: Model) -> list[Model]:
    if model.settings["kind"] != "tagger" or not ensemble.is_one(model):
        return [model]
    return [part for member in members(model) for part in _parts(member)]
