"""CRFsuite's model file, as the model of a `CRF` estimator."""

from __future__ import annotations

from seqlab._core import crfsuite as _crfsuite
from seqlab.models.file import Model
from seqlab.models.fitted import model_of
from seqlab.models.names import Names


def as_model(file: bytes) -> Model:
    labels, attributes, *_ = _crfsuite.read_contents(file)
    # The file says nothing of how it was trained.
    record = {
        "training": {"learner": "crf", "all_pairs": False, "origin": "CRFsuite"},
        "outcome": {"objective": None, "converged": False},
        "chosen": {},
    }
    return model_of(_crfsuite.read_arrays(file), labels, Names.from_strings(attributes), None, record)
