"""Scores the held-out group after each iteration, by CRFsuite's rules."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from seqlab.compat.pycrfsuite.sequences import CollectedSequences
from seqlab.models.component import Arrays
from seqlab.models.fitted import predictor_for


class Holdout:
    def __init__(self, examples: CollectedSequences, numbers: NDArray[np.intp]) -> None:
        self._labels = list(examples.labels)
        self._sequences = [examples.collector.sequence(number) for number in numbers.tolist()]
        self._sizes = np.array(examples.sizes)[numbers]
        self._gold = np.array(examples.codes)[np.repeat(np.isin(range(len(examples.sizes)), numbers), examples.sizes)]

    def lines(self, arrays: Arrays) -> Iterator[str]:
        size = len(self._labels)
        found = np.concatenate(predictor_for(arrays, range(size), None).predict(self._sequences, 1))
        right = found == self._gold
        counts = (np.bincount(codes, minlength=size).tolist() for codes in (found[right], found, self._gold))

        yield "Performance by label (#match, #model, #ref) (precision, recall, F1):"
        sums = np.zeros(3)
        for label, match, model, ref in zip(self._labels, *counts, strict=True):
            ratios = (match / max(model, 1), match / max(ref, 1), 2 * match / max(model + ref, 1))
            sums += ratios
            shown = ", ".join(f"{ratio:.4f}" if ref else "******" for ratio in ratios)
            yield f"    {label}: ({match}, {model}, {ref}) ({shown})"
        yield "Macro-average precision, recall, F1: ({:f}, {:f}, {:f})".format(*sums / size)
        wholly_right = np.logical_and.reduceat(right, np.cumsum(self._sizes) - self._sizes)
        for name, hits in (("Item", right), ("Instance", wholly_right)):
            yield f"{name} accuracy: {hits.sum()} / {len(hits)} ({hits.mean():.4f})"
