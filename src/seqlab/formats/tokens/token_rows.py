"""A column file cut into cells, and the documents that its rows make."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core import columns
from seqlab.document import Tokens

Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]
Codes = NDArray[np.uint32]


class CellTable:
    """A column file's cells. Each is the number of its text in `values`, so work on a text is done once."""

    def __init__(self, content: str, *, tabs_only: bool) -> None:
        self.values, self._codes, self.widths, self.lines = columns.split_cells(content, tabs_only)
        self._ends = self.widths.astype(np.intp)
        self._ends.cumsum(out=self._ends)  # four times as fast as one that converts as it goes
        self._starts = self._ends - self.widths

    def codes(self, column: int, rows: Rows | slice = slice(None)) -> Codes:
        """One column of the rows, which must all have it."""
        return self._codes.take(self._starts[rows] + column)

    def texts(self, codes: Codes) -> list[str]:
        return columns.take(self.values, codes)

    def cells(self, row: int) -> list[str]:
        return self.texts(self._codes[self._starts[row] : self._ends[row]])

    def distinct(self, codes: Codes) -> dict[int, str]:
        return {code: self.values[code] for code in np.flatnonzero(np.bincount(codes)).tolist()}

    def among(self, codes: Codes, wanted: Sequence[int]) -> Flags:
        is_wanted = np.zeros(len(self.values), np.bool_)
        is_wanted[list(wanted)] = True
        return is_wanted.take(codes)

    def line(self, row: int | np.integer[Any]) -> int:
        return int(self.lines[row])


def tokens_of(
    words: Sequence[str],
    starts_sentence: Flags,
    further: tuple[Sequence[str], ...],
    labels: Sequence[str] | None,
) -> tuple[str, Tokens]:
    """The text and tokens of one document's rows."""
    ends = np.append(np.flatnonzero(starts_sentence[1:]) + 1, len(words)).astype(np.uint32)[: len(words)]
    text, bounds = columns.join_words(words, ends)
    return text, Tokens(bounds, ends, further, labels)
