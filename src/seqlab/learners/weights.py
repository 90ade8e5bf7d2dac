"""How much each document or sequence counts."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqlab.errors import DataError
from seqlab.learners.checks import LARGEST


def checked_weights(given: ArrayLike, sizes: ArrayLike, unit: str) -> NDArray[np.float64]:
    """`sizes` are the numbers of tokens in each `unit`, such as "document"."""
    weights, has_tokens = np.asarray(given), np.asarray(sizes) > 0
    if weights.ndim != 1 or weights.dtype.kind not in "biuf":
        raise DataError(f"the weights must be a list of numbers, one for each {unit}")
    if len(weights) != len(has_tokens):
        raise DataError(f"there are {len(has_tokens):,} {unit}s but {len(weights):,} weights")
    weights = weights.astype(np.float64)
    for index in np.flatnonzero(~((weights >= 0) & (weights < LARGEST))):
        raise DataError(f"the weight of {unit} {index} must be 0 or more and below 1e30, not {weights[index]}")
    if not weights[has_tokens].astype(np.float32).any():
        raise DataError(f"there is nothing to learn: every {unit} has the weight 0")
    return weights
