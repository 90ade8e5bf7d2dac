"""The words and numbers of a note, which are what recall and precision count when notes are redacted."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from seqlab.document import Span
from seqlab.text.tokenizer import SCRIPTS, Tokenizer

_TOKENIZER = Tokenizer("cautious", by_letter=SCRIPTS)


class Words:
    """A note's runs of letters and of digits, whatever tokeniser a model has. Punctuation gives nobody away.

    In a script where a name can end inside a run, each letter counts as a word.
    """

    def __init__(self, text: str) -> None:
        bounds, _, normalized, places = _TOKENIZER.core.read(text)
        self._starts, self._ends = bounds[[normalized[start].isalnum() for start in places[:, 0].tolist()]].T

    def __len__(self) -> int:
        return len(self._starts)

    def touched_by(self, spans: Iterable[Span]) -> NDArray[np.intp]:
        """For each word, the number of the last span that has a character of it, or -1."""
        owners = np.full(len(self), -1)
        for number, span in enumerate(spans):
            for start, end in span.ranges:
                owners[self._ends.searchsorted(start, "right") : self._starts.searchsorted(end)] = number
        return owners

    def least(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """For each word, the least of its characters' values. There is one more value than there are characters."""
        return np.minimum.reduceat(values, np.column_stack([self._starts, self._ends]).ravel())[::2]
