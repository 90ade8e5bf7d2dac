from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from seqlab.spans import Span

_Numbers: TypeAlias = NDArray[np.uint32]
_Integers: TypeAlias = NDArray[np.integer[Any]]

def split_cells(content: str, tabs_only: bool, /) -> tuple[list[str], _Numbers, _Numbers, _Numbers]:
    """The distinct values, each cell's number among them, and the width and line of each row."""

def take(values: Sequence[str], codes: _Integers, /) -> list[str]: ...
def number_values(column: Sequence[str], /) -> tuple[list[str], _Numbers]:
    """The inverse of `take`: the distinct values in order of appearance, and each row's number among them."""

def join_words(words: Sequence[str], sentence_ends: _Integers, /) -> tuple[str, _Numbers]:
    """The text, with a blank between words and a newline between sentences, and the words' bounds."""

def join_rows(
    text: str, bounds: _Integers, sentence_ends: _Integers, columns: Sequence[Sequence[str]], /
) -> str | None:
    """A line a token, a blank one after each sentence. None if a word holds a tab or a line break."""

def make_spans(text: str, bounds: _Integers, labels: Sequence[str], /) -> list[Span]: ...
def place_spans(
    spans: Sequence[Span], bounds: _Integers, /
) -> tuple[_Numbers, _Numbers, list[str], list[int], list[int], list[int]]:
    """First token, stop and label of the spans placed; then which spans were widened, overlapped, empty."""
