"""Term lists: plain, CSV, TSV and the UMLS Metathesaurus."""

from __future__ import annotations

import csv
import itertools
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from seqlab.base.paths import StrPath
from seqlab.formats.inputs import Input
from seqlab.formats.separators import unquoted
from seqlab.words import term_columns, umls, word_files

_NUMBER = re.compile(r"\d+(\.\d+)?")
_HEAD_LINES = 200

_log = logging.getLogger("seqlab")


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
        if any(isinstance(at, int) and not 0 <= at < 10_000 for at in [*self._columns, type_column]):
            raise ValueError("the columns of a term list are numbered from 0")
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
        return self._read(word_files.opened(self.path, self._encoding, "--terms-encoding"))

    def files(self) -> list[str]:
        """Those that it reads."""
        if self.path is None:
            return []
        return list(umls.tables_beside(self.path).values()) if umls.is_part(self.path) else [self.path]

    def _read(self, file: Input) -> Iterator[Term]:
        lines = (line for _, line in file.lines())
        head = list(itertools.islice(lines, _HEAD_LINES))
        filled = [line for line in head if line.strip() and not line.startswith("#")]
        separator = term_columns.separator_of(filled, file.extension)
        if separator is None and not self._columns and self._type_column is None:
            if file.extension in (".tsv", ".tab") and filled and term_columns.is_header_with_blanks(filled[0]):
                raise file.error(None, "blanks part the header's columns, but terms hold blanks too; part them by tabs")
            yield from _plain(itertools.chain(head, lines), filled)
            return
        rows = _rows(file, itertools.chain(head, lines), separator or "\t")
        first_rows = list(itertools.islice(rows, _HEAD_LINES))
        if not first_rows:
            return
        try:
            skipped, columns, type_column = term_columns.layout_of(
                [cells for _, cells in first_rows], self._columns, self._type_column
            )
        except LookupError as error:
            raise file.error(None, str(error)) from None
        names = [
            repr(first_rows[skipped - 1][1][at]) if skipped and at < len(first_rows[skipped - 1][1]) else str(at)
            for at in columns
        ]
        _log.info("%s: terms are read from the column%s %s", file.source(), "s" * (len(names) > 1), ", ".join(names))
        width = max([*columns, type_column or 0]) + 1
        named = len(first_rows[skipped - 1][1]) if skipped else 0
        for number, cells in itertools.chain(first_rows[skipped:], rows):
            if type_column is not None and 0 < named < len(cells) and any(cells[named:]):
                problem = (
                    f"the row has more cells than the header's {named}; a cell that holds {separator!r} needs quotes"
                )
                raise file.error(number, problem)
            cells += [""] * (width - len(cells))
            kind = "" if type_column is None else cells[type_column]
            yield from (Term(text, kind) for at in columns for part in cells[at].split("|") if (text := part.strip()))


def _plain(lines: Iterable[str], head: list[str]) -> Iterator[Term]:
    """A term on each line, under an optional header. Two or more columns of numbers after it are dropped."""
    numbers = min((len(list(itertools.takewhile(_NUMBER.fullmatch, line.split()[:0:-1]))) for line in head), default=0)
    header = head[0] if head and re.fullmatch(r"\W*(terms?|names?|labels?)\W*", head[0], re.I) else None
    for line in lines:
        if line is header or line.startswith("#") or not (text := line.strip()):
            continue
        text = unquoted(text)
        yield Term(text.rsplit(None, numbers)[0] if numbers > 1 else text)


def _rows(file: Input, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        (line.rstrip(" " if separator == "\t" else " \t") + "\n" for line in lines),
        delimiter=separator,
        skipinitialspace=separator != "\t",
        strict=separator != "\t",
    )
    number = 1
    try:
        for row in reader:
            is_unclosed = row[-1:] != [] and row[-1].endswith("\n")
            if is_unclosed or reader.line_num - number > (0 if separator == "\t" else term_columns.TITLE_LINES):
                raise csv.Error
            if any(cells := [cell.strip() for cell in row]) and not cells[0].startswith("#"):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise file.error(
            number, "a quote opens here and does not close; write a quote in a quoted cell twice"
        ) from None
