"""What clusters, neighbours and vectors share, and so do their files."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from seqlab.base.file_writing import writing
from seqlab.base.paths import StrPath
from seqlab.formats.io.delimited import is_quoted
from seqlab.formats.io.inputs import Input, check_encoding, flagged

Floats = NDArray[np.float32]
Value = TypeVar("Value")

MAX_DIMENSION = 20_000
_MOST_TITLE_LINES = 4


class ByWord(Mapping[str, Value]):
    """A mapping from each of `words` to a value, which a subclass keeps at the word's place in that list.

    private: whether every word has passed the privacy rule.
    """

    def __init__(self, words: Iterable[str], private: bool) -> None:
        self.words = list(words)
        self.private = private
        self._places = {word: place for place, word in enumerate(self.words)}

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)


def check_sizes(**sizes: tuple[int, int]) -> None:
    """Checks some options, each given as its value and its highest allowed value."""
    for name, (size, most) in sizes.items():
        if not 1 <= operator.index(size) <= most:
            raise ValueError(f"{name} must be from 1 to {most:,}, not {size}")


def opened(path: StrPath, encoding: str, encoding_flag: str = "--words-encoding") -> Input:
    check_encoding(encoding)
    return Input(os.fspath(path), "", flagged(encoding, encoding_flag))


def rows(file: Input) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that is not blank. Tabs part them, or else blanks."""
    for number, line in file.lines():
        if line := line.strip(" \t"):
            fields = line.split("\t") if "\t" in line else list(filter(None, line.split(" ")))
            while fields[-1] == '""' and is_quoted(fields[0]):  # a spreadsheet has filled up a short row
                fields.pop()
            yield number, [field.strip(" ") for field in fields]


def title_lines(file: Input) -> int:
    """How many lines stand above the first that has a tab, if they are few and each holds several words."""
    lines = file.head(leniently=True).split("\n", _MOST_TITLE_LINES + 1)[: _MOST_TITLE_LINES + 1]
    count = next((at for at, line in enumerate(lines) if "\t" in line.strip()), 0)
    return count if all(len(line.split()) != 1 for line in lines[:count]) else 0


def write_lines(path: StrPath, lines: Iterable[str]) -> None:
    with writing(os.fspath(path)) as stream:
        stream.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)


# The standard formats have no room to say that they hold only words which passed the privacy rule. A leading
# zero on their first number says so, and other programs read it as the same number.


def marked(number: int, private: bool) -> str:
    return f"0{number}" if private else str(number)


def is_marked(number: str) -> bool:
    return number[:1] == "0" and number[1:2] not in ("", "0")


def unit_rows(matrix: NDArray[Any]) -> Floats:
    """Scales each row to length 1. Rows of zeros stay so."""
    lengths = np.linalg.norm(matrix.astype(np.float64), axis=1, keepdims=True)
    return np.ascontiguousarray(matrix / np.where(lengths > 1e-12, lengths, np.inf), np.float32)
