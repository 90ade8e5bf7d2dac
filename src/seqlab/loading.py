"""Opens a model file as whatever kind of model it holds."""

from __future__ import annotations

from typing import Any

from seqlab.errors import ModelError
from seqlab.models.file import ModelSource, opening
from seqlab.tagger import Tagger


def load(source: ModelSource) -> Any:
    """Opens the model at a path or in bytes: a `Tagger`, or the estimator that saved it.

    Raises ModelError if it is damaged. `Tagger.load` and `CRF.load` take only their kind, and are typed.
    """
    with opening(source) as model:
        if model.settings["kind"] == "tagger":
            return Tagger(model)
        # Imported here, so that a program which only tags does not pay for training.
        from seqlab.learners.registry import LEARNERS

        learner = model.settings["training"]["learner"]
        if learner not in LEARNERS:
            raise ModelError("the model comes from a learner that this seqlab lacks; upgrade seqlab")
        return LEARNERS[learner]._from_model(model)
