"""A scorer and its learner from outside the package. A token's scores depend on its shape and its neighbours'."""

import re
from dataclasses import dataclass

import numpy as np

from seqlab.learners.base import Learner
from seqlab.models.tagger_model import SCORERS, Layer, Scorer


def shapes(tokens):
    own = [re.sub(r"\d", "0", re.sub(r"[^\W\d]+", "A" if word.istitle() else "a", word)) for word in tokens.words]
    sentences = np.split(np.array(own), tokens.sentence_ends)
    return [" ".join(sentence[max(at - 2, 0) : at + 3]) for sentence in sentences for at in range(len(sentence))]


@SCORERS.register
@dataclass
class ShapeScorer(Scorer):
    kind = "shapes"
    keys: list[str]
    scores: np.ndarray  # a row for each key, and a last one for all others

    def emissions(self, tokens):
        rows = {key: row for row, key in enumerate(self.keys)}
        return self.scores[[rows.get(key, -1) for key in shapes(tokens)]]


class ShapeLearner(Learner):
    kind = "shapes"

    def fit_layer(self, data):
        examples, size = data.examples(), len(data.labels.names)
        keys, rows = np.unique(shapes(examples.tokens), return_inverse=True)
        counts = np.tile(np.bincount(examples.targets, minlength=size) / len(rows) + 1e-3, (len(keys) + 1, 1))
        np.add.at(counts, (rows, examples.targets), 1)
        return Layer(data.labels, ShapeScorer(keys.tolist(), np.log(counts)), np.zeros((size, size), np.float32))
