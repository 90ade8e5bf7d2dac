"""Term lists: plain, CSV, TSV and the UMLS Metathesaurus."""

from __future__ import annotations

import csv
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from seqlab.files import StrPath, split_name
from seqlab.formats.inputs import Input
from seqlab.words import umls, word_files

_TERM_COLUMN = re.compile(r"(\w+ )?(term|name|synonym|alias|phrase|word|string|str|text|mention|entity)(e?s)?")
_WEAK_TERM_COLUMN = re.compile(r"(\w+ )?(label|description|title|concept|disease|drug|diagnosis)s?")
_TYPE_COLUMN = re.compile(r"(semantic |entity )?(type|class|category|tag|label)")
_CODE = re.compile(r"\S*\d\S*")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_HEAD_LINES = 200
_TITLE_LINES = 5


class Term(NamedTuple):
    text: str
    type: str = ""
    """Its class within the list, if the list has several."""
    concept: int = 0


class Terms(Iterable[Term]):
    """A term list, which is read only as it is used. A model stores it whole, so it must be public.

    source: a file; `MRCONSO.RRF`, or its folder, with `MRSTY.RRF` beside it; or strings or (term, type) pairs.
    columns: the names, or numbers from 0, of the columns that hold terms. By default the header tells.
    type_column: likewise, the column that holds each term's type.
    """

    def __init__(
        self,
        source: StrPath | Iterable[str | tuple[str, str]],
        *,
        columns: str | int | Sequence[str | int] = (),
        type_column: str | int | None = None,
        encoding: str = "utf-8",
    ) -> None:
        self._columns = [columns] if isinstance(columns, str | int) else list(columns)
        self._type_column = type_column
        self._encoding = encoding
        if isinstance(source, str | os.PathLike):
            self.path: str | None = os.fspath(source)
            os.stat(source)  # a missing file is reported before any work is done
        else:
            self.path = None
            self._given = [Term(item) if isinstance(item, str) else Term(*item) for item in source]

    def __iter__(self) -> Iterator[Term]:
        if self.path is None:
            return iter(self._given)
        if umls.is_part(self.path):
            return itertools.starmap(Term, umls.read(self.path, self._encoding))
        return self._read(word_files.opened(self.path, self._encoding))

    def _read(self, file: Input) -> Iterator[Term]:
        lines = (line for _, line in file.lines())
        head = list(itertools.islice(lines, _HEAD_LINES))
        filled = [line for line in head if line.strip() and not line.startswith("#")]
        separator = _separator(filled, split_name(file.path).extension)
        if separator is None and not self._columns and self._type_column is None:
            yield from _plain(itertools.chain(head, lines), filled)
            return
        rows = _rows(file, itertools.chain(head, lines), separator or "\t")
        first_rows = list(itertools.islice(rows, _HEAD_LINES))
        skipped, columns, type_column = self._layout(file, [cells for _, cells in first_rows])
        width = max([*columns, type_column or 0]) + 1
        for _, cells in itertools.chain(first_rows[skipped:], rows):
            cells += [""] * (width - len(cells))
            kind = "" if type_column is None else cells[type_column]
            yield from (Term(text, kind) for at in columns for part in cells[at].split("|") if (text := part.strip()))

    def _layout(self, file: Input, rows: list[list[str]]) -> tuple[int, list[int], int | None]:
        """How many rows stand above the data, the columns of terms, and that of types."""
        wanted = [*self._columns, self._type_column]
        names = [_folded(name) for name in wanted if isinstance(name, str)]
        for skipped, row in enumerate(rows[:_TITLE_LINES], 1):
            header = list(map(_folded, row))
            is_title = sum(map(bool, row)) == 1 and any(sum(map(bool, later)) > 1 for later in rows[skipped:])
            if is_title or not (set(names) <= set(header) if names else _term_columns(header)):
                if is_title:
                    continue
                break
            *columns, type_column = (header.index(_folded(at)) if isinstance(at, str) else at for at in wanted)
            chosen = [at for at in columns if at is not None] or _term_columns(header) or [0]
            types = (at for at, name in enumerate(header) if _TYPE_COLUMN.fullmatch(name) and at not in chosen)
            return skipped, chosen, next(types, None) if type_column is None else type_column
        if names:
            raise file.error(None, f"no header has the columns {', '.join(map(repr, names))}")
        numbers = [at for at in self._columns if isinstance(at, int)]
        if not numbers and sum(bool(_CODE.fullmatch(row[0])) for row in rows) > 0.9 * len(rows) > 0 < len(rows[0]) - 1:
            raise file.error(
                None,
                "the first column holds codes, and no header says which holds the terms; "
                "head it 'term', or name it with --terms FILE:COLUMN (Terms(path, columns=...))",
            )
        return 0, numbers or [0], self._type_column if isinstance(self._type_column, int) else None


def _folded(name: str) -> str:
    return " ".join(re.split(r"[\s_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.strip()).lower()))


def _term_columns(header: list[str]) -> list[int]:
    found = (
        [at for at, name in enumerate(header) if kind.fullmatch(name)] for kind in (_TERM_COLUMN, _WEAK_TERM_COLUMN)
    )
    strong, weak = found
    # Synonyms stand beside a main column, whatever that is called.
    return weak[:1] + strong if all(re.search("synonym|alias", header[at]) for at in strong) else strong


def _separator(lines: list[str], extension: str) -> str | None:
    """Commas and semicolons are part of a term, unless a header or the file's name says that it is a table."""
    if any("\t" in line.strip() for line in lines):
        return "\t"
    is_table = {}
    for separator in ";|,":
        widths = [len(row) for row in csv.reader((line[:9999] for line in lines), delimiter=separator)]
        is_table[separator] = bool(widths) and min(widths[1:] or widths) > 1
    for line, separator in itertools.product(lines[:_TITLE_LINES], is_table):
        header = [_folded(name.strip('" ')) for name in line.split(separator)]
        is_plain_name = any(_TERM_COLUMN.fullmatch(name) and " " not in name for name in header)
        if len(header) > 1 and _term_columns(header) and (is_plain_name or is_table[separator] or extension == ".csv"):
            return separator
    return next((separator for separator in is_table if is_table[separator] and extension == ".csv"), None)


def _plain(lines: Iterable[str], head: list[str]) -> Iterator[Term]:
    """A term on each line, under an optional header. Two or more columns of numbers after it are dropped."""
    numbers = min((len(list(itertools.takewhile(_NUMBER.fullmatch, line.split()[:0:-1]))) for line in head), default=0)
    header = head[0] if head and re.fullmatch(r"\W*(terms?|names?|labels?)\W*", head[0], re.I) else None
    for line in lines:
        if line is header or line.startswith("#") or not (text := line.strip()):
            continue
        if text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"')
        yield Term(text.rsplit(None, numbers)[0] if numbers > 1 else text)


def _rows(file: Input, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=separator != "\t")
    number = 1
    try:
        for row in reader:
            is_unclosed = row[-1:] != [] and row[-1].endswith("\n")
            if is_unclosed or reader.line_num - number > (0 if separator == "\t" else _TITLE_LINES):
                raise csv.Error
            if any(cells := [cell.strip() for cell in row]) and not cells[0].startswith("#"):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise file.error(
            number, "a quote opens here and does not close; write a quote in a quoted cell twice"
        ) from None
