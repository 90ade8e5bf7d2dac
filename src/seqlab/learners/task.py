"""What a learner is asked to learn, whether the features are seqlab's or the caller's."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab._core import features as _features
from seqlab._core import learn as _learn
from seqlab.errors import DataError
from seqlab.learners.iterating import Watcher
from seqlab.models.file import Arrays
from seqlab.models.labels import LabelSet


class Task(NamedTuple):
    dataset: _features.Dataset
    labels: LabelSet
    codes: NDArray[np.uint32]
    """Each token's number among the labels, or `_core.learn.UNKNOWN`."""
    built_in: bool = False
    """The features are seqlab's own, so the aim is a small, accurate model and no exact objective is expected."""
    for_tagger: bool = False
    """The scores will be read as log probabilities, so a learner whose scores are not must calibrate them."""
    learn_transitions: bool = True
    sentence_weights: NDArray[np.float32] | None = None
    earlier: _features.Weights | None = None
    """A model with the same labels. What is learned is then a change to add to its weights."""
    emissions: NDArray[np.float32] | None = None
    """[token, label]: scores to add to what is learned, in place of those that `earlier` gives tokens."""
    dev_score: Callable[[Arrays], float] | None = None
    """Scores learned weights on held-out data. Training stops once that stops rising, and keeps the best."""
    all_transitions: bool = True
    """Whether the transitions that the data lacks get weights too."""
    min_sum: float = 0
    """Where only seen pairs get weights: if above 0, a pair is seen only if its values add up to this much."""
    watcher: Watcher | None = None

    @property
    def weights(self) -> NDArray[np.float32]:
        """Each sentence's, given or not."""
        given = self.sentence_weights
        return np.ones(self.dataset.num_sentences, np.float32) if given is None else given

    @property
    def calibrates(self) -> bool:
        """A change to an earlier model is on that model's scale, and scaling it alone would alter predictions."""
        return self.for_tagger and not self.earlier

    def refuse_unknown_labels(self, learner: str) -> None:
        if (self.codes == _learn.UNKNOWN).any():
            raise DataError(f"{learner} cannot learn from unknown labels; label every token, or train a CRF")
