"""Further training: what a new model takes over from the one that it starts from."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np

from seqlab._core import features as _features
from seqlab.document.groups import weakest_keep_rare
from seqlab.models import ensemble, linear
from seqlab.models.file import Arrays, Model, named
from seqlab.models.labels import LabelSet
from seqlab.models.network import as_floats
from seqlab.tagger import Tagger

_UNLIKELY = np.float32(2)

_log = logging.getLogger("seqlab")


class Start:
    def __init__(self, tagger: Tagger) -> None:
        if ensemble.is_one(tagger._model):
            raise ValueError("an ensemble is not trained further; train its members, and join them again")
        self._model = tagger._model
        self.is_template: bool = self._model.settings["features"]["kind"] == "template"
        self.has_curve = tagger.curve is not None
        self.labels = LabelSet.from_settings(self._model.settings)
        self.tokenizer = tagger.tokenizer

    @property
    def tensors(self) -> Arrays:
        """Among them are the tables that its features read."""
        return {name: array for name, array in self._model.tensors.items() if not name.startswith("lstm.")}

    @property
    def network(self) -> dict[str, Any] | None:
        """Its layers and precision, if it is a BiLSTM-CRF."""
        return self._model.settings.get("network")

    def network_arrays(self, labels: LabelSet) -> Arrays:
        """Its network and "transitions" as floats, over `labels`. A new label starts as the least likely."""
        arrays = as_floats(self._model.component("lstm"))
        moved, size = [labels.names.index(name) for name in self.labels.names], len(labels.names)
        weights = np.zeros((len(arrays["output.weights"]), size), np.float32)
        bias = np.full(size, arrays["output.bias"].min() - _UNLIKELY)
        weights[:, moved], bias[moved] = arrays["output.weights"], arrays["output.bias"]
        transitions = self._relabelled(labels)["transitions"].reshape(size, size)
        return arrays | {"output.weights": weights, "output.bias": bias, "transitions": transitions}

    def features(self, *, mask_numbers: bool) -> dict[str, Any]:
        """The same features, but long numbers are masked if either the old data or the new asks for it."""
        earlier: dict[str, Any] = self._model.settings["features"]
        return earlier | {"mask_numbers": earlier["mask_numbers"] or mask_numbers}

    def keep_rare(self, asked: bool | list[str]) -> bool | list[str]:
        """The new model holds the keys of both runs, so it has the weaker of their two privacy settings."""
        earlier = self._model.settings["training"]["keep_rare"]
        weaker = weakest_keep_rare([earlier, asked])
        if weaker != (asked or False):
            _log.warning(
                "The model to start from kept rare words (keep_rare=%r), and the new one holds them too",
                earlier,
            )
        if weaker != (earlier or False):
            _log.warning("The new model keeps rare words (keep_rare=%r) that the one it starts from did not", asked)
        return weaker

    def weights(self, labels: LabelSet) -> _features.Weights:
        """The earlier weights over `labels`. New labels have zeros."""
        return _features.Weights(len(labels.names), self._relabelled(labels))

    def changed_by(self, change: Model, labels: LabelSet) -> Model:
        """The model whose weights are the earlier ones plus those of `change`."""
        weights = linear.added(self._relabelled(labels), change.component("linear"), len(labels.names))
        unbroken = np.union1d(*(model.tensors["tokenizer.unbroken"] for model in (self._model, change)))
        tensors = change.tensors | named("linear", weights) | {"tokenizer.unbroken": unbroken}
        return Model(change.settings, tensors)

    def _relabelled(self, labels: LabelSet) -> Arrays:
        return linear.relabelled(self._model.component("linear"), self.labels.names, labels.names)
