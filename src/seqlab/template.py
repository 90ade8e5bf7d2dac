"""Feature templates in the language of CRF++. docs/templates.md describes it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from seqlab._core import features as _features
from seqlab.base.paths import StrPath
from seqlab.base.printing import printable
from seqlab.document import Document
from seqlab.errors import DataError

MAX_CHARACTERS = 1_000_000
MAX_LINES = 10_000
_MOST_BYTES = 5 * MAX_CHARACTERS  # in any encoding, so many are past the limit

_CELL = r"%x\[(-?[0-9]{1,9}),([0-9]{1,9})\]"
_CODE = r"%c\[([0-9]{1,5})\]"


def _escaped(row: str) -> str:
    """The row with codes for the characters that reading would drop."""
    return re.sub(r"[\r\n]|\s\Z", lambda found: f"%c[{ord(found[0])}]", row)


class Cell(NamedTuple):
    """`%x[offset,column]`, and the text from there to the next cell."""

    offset: int
    column: int
    tail: str


class Line(NamedTuple):
    number: int
    head: str
    """The text before the first cell. It starts with U or B."""
    cells: tuple[Cell, ...]

    def __str__(self) -> str:
        return self.head + "".join(f"%x[{offset},{column}]{tail}" for offset, column, tail in self.cells)


class Template:
    """Features made from the columns of the tokens near each token, for `seqlab.train(features=...)`.

    text: the lines themselves, in the language of CRF++. See docs/templates.md.
    name: stands for the text in error messages.

    Raises DataError, with the line's number, for a line that is not valid.
    """

    def __init__(self, text: str, *, name: str = "the template") -> None:
        self._name = name
        if len(text) > MAX_CHARACTERS:
            raise DataError(f"{name} is past the limit of {MAX_CHARACTERS:,} characters; is it a template?")
        rows = (row.lstrip("\ufeff").strip() for row in re.split(r"\r\n?|\n", text))
        self.lines = tuple(self._parse(number, row) for number, row in enumerate(rows, 1) if row and row[0] != "#")
        if not self.lines:
            raise DataError(f"{name} has no U or B line, such as U00:%x[0,0]")
        if len(self.lines) > MAX_LINES:
            raise self.error(self.lines[MAX_LINES].number, f"a template may have at most {MAX_LINES:,} U and B lines")

    @classmethod
    def read(cls, path: StrPath, *, encoding: str = "utf-8") -> Template:
        """The template in a file."""
        name = printable(os.fsdecode(path))
        with open(path, "rb") as stream:
            content = stream.read(_MOST_BYTES)
        try:
            text = content.decode(encoding, "strict" if len(content) < _MOST_BYTES else "replace")
        except UnicodeDecodeError as error:
            number = content.count(b"\n", 0, error.start) + 1
            raise DataError(f"{name}, line {number}: this is not {encoding}; save the file as that") from None
        return cls(text, name=name)

    @classmethod
    def verbatim(cls, rows: Iterable[str], *, name: str = "the template") -> Template:
        """The template of rows as CRF++ takes them: white space at the end of a line is part of its attributes."""
        # CRF++ has no codes, and a doubled % is an error.
        return cls("\n".join(_escaped(row.replace("%c", "%%")) for row in rows), name=name)

    def _parse(self, number: int, row: str) -> Line:
        if row[0] not in "UB":
            raise self.error(number, "a line must start with U or B, or with # if it is a comment")
        head, *rest = (re.sub(_CODE, lambda code: chr(int(code[1])), part) for part in re.split(_CELL, row))
        cells = tuple(Cell(int(rest[at]), int(rest[at + 1]), rest[at + 2]) for at in range(0, len(rest), 3))
        if "%" in head or any("%" in cell.tail for cell in cells):
            raise self.error(number, "a % must start a cell such as %x[-1,0], with no blank or + in it")
        if re.search("[\ud800-\udfff]", "".join([head, *rest])):
            raise self.error(number, "it holds half of a surrogate pair, which is no character")
        reach = _features.TEMPLATE_REACH
        for offset, column, _ in cells:
            if abs(offset) > reach:
                raise self.error(number, f"the row {offset} is not from -{reach} to {reach}")
            if column >= _features.TEMPLATE_COLUMNS:
                raise self.error(number, f"the column {column} is not below {_features.TEMPLATE_COLUMNS}")
        return Line(number, head, cells)

    def error(self, number: int, fault: str) -> DataError:
        """An error that names the template and one of its lines."""
        return DataError(f"{self._name}, line {number}: {fault}")

    @property
    def token_lines(self) -> list[Line]:
        """The U lines, whose attributes have a weight for each label."""
        return [line for line in self.lines if line.head[0] == "U"]

    @property
    def transition_feature_lines(self) -> list[Line]:
        """The B lines with cells, whose attributes have a weight for each pair of labels."""
        return [line for line in self.lines if line.head[0] == "B" and line.cells]

    @property
    def transition_lines(self) -> list[Line]:
        """The B lines without cells."""
        return [line for line in self.lines if line.head[0] == "B" and not line.cells]

    @property
    def has_transitions(self) -> bool:
        return bool(self.transition_lines)

    @property
    def num_columns(self) -> int:
        """How many columns after the word a token must have."""
        return max(self.width - 1, 0)

    @property
    def width(self) -> int:
        """How many columns it reads up to, the word included. It is 0 if no line has a cell."""
        return max((cell.column + 1 for line in self.lines for cell in line.cells), default=0)

    def check_columns(self, documents: Iterable[Document]) -> None:
        """Raises DataError if a line reads a column that a document lacks."""
        needed = self.num_columns
        for document in documents:
            last = 0 if document.tokens is None else len(document.tokens.columns)
            if last >= needed or not document.text.strip():
                continue
            line, column = next((line, at) for line in self.lines for _, at, _ in line.cells if at > last)
            has = f"columns 0 to {last}" if last else "column 0, the word"
            raise self.error(
                line.number,
                f"there is no column {column}; apart from the label, {document.place} has only {has}",
            )

    def core(
        self, *, mask_numbers: _features.NumberMask | bool, transitions_as_transition_features: bool = False
    ) -> _features.TemplateFeatures:
        transition_features = [
            line for line in self.lines if line.head[0] == "B" and (line.cells or transitions_as_transition_features)
        ]
        token_lines, transition_feature_lines = (
            [(line.head, line.cells) for line in lines] for lines in (self.token_lines, transition_features)
        )
        return _features.TemplateFeatures(token_lines, transition_feature_lines, mask_numbers)

    def __str__(self) -> str:
        return "".join(f"{_escaped(str(line))}\n" for line in self.lines)

    def __repr__(self) -> str:
        return f"Template({str(self)!r})"
