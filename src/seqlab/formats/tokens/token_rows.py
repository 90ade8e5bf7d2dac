"""A column file cut into cells, and the documents that its rows make."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab import schemes
from seqlab._core import columns
from seqlab.document import Tokens

Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]
Codes = NDArray[np.uint32]

NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=(.*))?")
_SUFFIXED = re.compile(r"(.+)[-_]([BIMELSU])")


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
    touching: Flags | None = None,
) -> tuple[str, Tokens]:
    """The text and tokens of one document's rows. `touching` marks the words that no blank follows."""
    ends = np.append(np.flatnonzero(starts_sentence[1:]) + 1, len(words)).astype(np.uint32)[: len(words)]
    text, bounds = columns.join_words(words, ends)
    if touching is not None and (closed := touching[:-1] & ~starts_sentence[1:]).any():
        gaps = bounds[:-1, 1][closed].tolist()
        text = "".join([text[start + 1 : end] for start, end in itertools.pairwise([-1, *gaps, len(text)])])
        bounds[1:] -= closed.cumsum(dtype=np.uint32)[:, None]
    return text, Tokens(bounds, ends, further, labels)


def with_prefixes(labels: list[str]) -> list[str]:
    """Spells `PER-B` as `B-PER`, and IO labels as IOB1. Parts of speech seldom have O, and stay as they are."""
    names, codes = columns.number_values(labels)
    typed = [name for name in names if name != schemes.OUTSIDE]
    if schemes.scheme_of(names) != "plain":
        return labels
    suffixed = {name: f"{found[2]}-{found[1]}" for name in typed if (found := _SUFFIXED.fullmatch(name))}
    if len(suffixed) < len(typed) or not any(name[0] in "BI" for name in suffixed.values()):
        if len(typed) == len(names) or 5 * np.count_nonzero(codes == names.index(schemes.OUTSIDE)) < len(codes):
            return labels
        suffixed = {name: f"I-{name}" for name in typed if name}
    return columns.take([suffixed.get(name, name) for name in names], codes)
