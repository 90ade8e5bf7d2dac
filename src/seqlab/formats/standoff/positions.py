"""i2b2 2010's positions: a line, counted from 1, and a token in it, counted from 0. The last token is included."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab.document import Span

Numbers = NDArray[np.intp]

_LF, _CR, _BLANK, _BOM = map(ord, "\n\r \ufeff")


class Positions:
    """A text's tokens, parted by runs of blanks. With `count_gaps`, each further blank makes an empty token."""

    def __init__(self, text: str, *, count_gaps: bool = False) -> None:
        # A line break on each side gives every token a character before it, whose place is the token's offset.
        padded = f"\n{text}\n"
        codes = np.frombuffer(padded.encode(), np.uint8) if padded.isascii() else _wide(padded)
        is_break = codes == _LF
        if "\r" in text:
            is_break[:-1] |= (codes[:-1] == _CR) & ~is_break[1:]
        is_gap = codes <= _BLANK
        has_bom = text.startswith(chr(_BOM))
        is_gap[1] |= has_bom
        if count_gaps:
            gaps = np.flatnonzero(is_gap)[int(has_bom) :]
            self._starts, self._ends = gaps[:-1], gaps[1:] - 1
        else:
            self._starts, self._ends = np.flatnonzero(is_gap[1:] != is_gap[:-1]).reshape(-1, 2).T
        self._line_firsts = np.searchsorted(self._starts, np.flatnonzero(is_break))

    def offsets(self, positions: Numbers) -> Numbers:
        """Turns each end's line and token [span, 4] into offsets [span, 2]. Both are 0 if the text lacks the tokens."""
        lines, tokens = positions[:, ::2], positions[:, 1::2]
        numbers = self._line_firsts.take(lines - 1, mode="clip") + tokens
        exists = ((lines > 0) & (numbers < self._line_firsts.take(lines, mode="clip"))).all(axis=1)
        offsets = np.zeros((len(positions), 2), np.intp)
        offsets[exists, 0], offsets[exists, 1] = self._starts[numbers[exists, 0]], self._ends[numbers[exists, 1]]
        offsets[offsets[:, 0] >= offsets[:, 1]] = 0
        return offsets

    def of(self, spans: Sequence[Span]) -> Numbers:
        """[span, 4]: the first and the last token that each span touches. All four are 0 if it touches none."""
        first = np.searchsorted(self._ends, [span.start for span in spans], side="right")
        last = np.searchsorted(self._starts, [span.end for span in spans]) - 1
        numbers = np.column_stack([first, last])
        lines = np.searchsorted(self._line_firsts, numbers, side="right")
        positions = np.stack([lines, numbers - self._line_firsts[lines - 1]], axis=2).reshape(-1, 4)
        return np.asarray(positions * (first <= last)[:, None])


def _wide(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
