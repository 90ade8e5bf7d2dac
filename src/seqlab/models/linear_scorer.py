"""The scorer of CRFs, SSVMs and online learners."""

from collections import Counter
from typing import Any

import numpy as np

from seqlab._core import layer as _layer
from seqlab.models import linear
from seqlab.models.component import Arrays
from seqlab.models.feature_sets import FeatureScorer, FeatureSet
from seqlab.models.labels import LabelSet
from seqlab.models.tagger_model import Layer


class LinearScorer(FeatureScorer):
    """A token's scores are the sums of its features' weights, which `seqlab.models.linear` describes."""

    kind = "linear"
    learner = "crf"
    title = ""

    def native(self, labels: LabelSet) -> _layer.Linear:
        return _layer.Linear(self.features.core, linear.for_tagging(self.weights, len(labels.names)))

    def describe(self) -> dict[str, str]:
        return self.features.describe() | {"Weights": linear.described(self.counts())}

    def counts(self) -> Counter[str]:
        return linear.counts(self.weights)


def linear_layer(labels: LabelSet, features: FeatureSet, learned: Arrays, training: dict[str, Any]) -> Layer:
    """The layer of a solver's weights, among which are the transitions."""
    weights = dict(learned)
    transitions = weights.pop("transitions").reshape(len(labels.names), -1)
    return Layer(labels, LinearScorer(features, weights), transitions, training=training)


def solver_weights(layer: Layer) -> Arrays:
    """The inverse of `linear_layer`."""
    assert isinstance(layer.scorer, LinearScorer)
    return layer.scorer.weights | {"transitions": np.ravel(layer.transitions)}
