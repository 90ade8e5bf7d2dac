"""Text whose cells are parted by a separator and may be quoted: its rows, its separator and its header."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t|])"?[\r\n]', re.IGNORECASE)  # as Excel reads it
_LINES_READ, _CHARACTERS_READ, _ROWS_READ, _MOST_TITLES = 500, 1 << 14, 40, 10

IsHeader = Callable[[list[str], list[str]], object]
"""Tells whether a row is the header, from its cells and those of the row below."""


class Row(NamedTuple):
    cells: list[str]
    start: int
    end: int
    """The line after the row's last. Lines count from 0."""

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class Layout(NamedTuple):
    separator: str
    first: Row
    """The header, or else the first row that is no title."""
    body: list[Row]
    """Some rows below it. The last may be cut short."""
    has_header: bool
    declared: int = 0
    """The lines at the start that only name the separator."""

    @property
    def fitting(self) -> int:
        return sum(len(row.cells) == len(self.first.cells) for row in self.body)

    @property
    def is_even(self) -> bool:
        """Whether it has several columns, which about half of the rows, or more, have too."""
        return len(self.first.cells) > 1 and 2 * self.fitting >= len(self.body) - 1

    def covers(self, other: Layout) -> bool:
        """Whether the other's header is a line of one of this table's rows, as a note's "call, text, or write" is."""
        width, line = len(self.first.cells), other.first.start
        # The last row may have been cut short, in a note that runs over the line.
        own = (row for row in self.body if len(row.cells) == width or (row is self.body[-1] and row.start < line))
        return self.first.filled > 1 and self.is_even and any(row.start <= line < row.end for row in own)


def rows(lines: Iterable[str], separator: str, *, strict: bool = False, is_padded: bool = True) -> Iterator[Row]:
    """The rows that are not blank. The lines keep their ends. With `strict`, a misplaced quote raises csv.Error."""
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 28))  # the library's own limit is below a long note
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=is_padded, strict=strict), 0
    for cells in reader:
        row, start = Row(cells, start, reader.line_num), reader.line_num
        if row.filled:
            yield row


def layout_of(head: str, is_header: IsHeader) -> Layout | None:
    """The layout that best fits the start of a file, or None if the file is blank. `head` has no BOM."""
    declared, layouts = _SEPARATOR_LINE.match(head), []
    for separator in declared[1] if declared else SEPARATORS:
        found = rows(io.StringIO(head.replace("\0", "\ufffd"), newline=""), separator)
        if not (layout := layout_among(itertools.islice(found, bool(declared), None), is_header, separator)):
            return None
        layouts.append(layout._replace(declared=int(bool(declared))))

    def merit(layout: Layout) -> tuple[int, ...]:
        # With the wrong separator a line inside a note may pass for the header of one column.
        width = len(layout.first.cells)
        is_sound = layout.has_header and (width > 1 or layout.first.start == 0)
        is_own = not any(other.covers(layout) for other in layouts)
        return is_own, is_sound, layout.is_even, layout.has_header, layout.fitting, width

    return max(layouts, key=merit)


def layout_among(found: Iterable[Row], is_header: IsHeader, separator: str = "") -> Layout | None:
    """Finds the header below any titles, among a table's first rows."""
    first = list(itertools.islice(found, _ROWS_READ))
    for at, row in enumerate(first[: _MOST_TITLES + 1]):
        titles = (2 * above.filled <= row.filled or len(above.cells) != len(row.cells) for above in first[:at])
        if at and row.cells[0].strip()[:1].isdigit():  # a row of data, whatever else it holds
            continue
        below = first[at + 1].cells if first[at + 1 :] else []
        if is_header(row.cells, below) and (all(titles) or (at == 1 and len(row.cells) == 1)):
            return Layout(separator, row, first[at + 1 :], True)
    widths = [len(row.cells) for row in first]
    usual = max(widths, key=lambda width: (widths.count(width), width), default=0)
    at = next((at for at, row in enumerate(first[: _MOST_TITLES + 1]) if len(row.cells) == usual and row.filled > 1), 0)
    return Layout(separator, first[at], first[at + 1 :], False) if first else None


def first_lines(content: str) -> list[str]:
    """The first lines of a file, stripped and without the blank ones."""
    return list(filter(None, map(str.strip, content[:_CHARACTERS_READ].split("\n", _LINES_READ)[:_LINES_READ])))


def with_tabs(content: str, is_csv: bool) -> str:
    """Token columns with tabs between their cells, if a spreadsheet has parted most rows by a mark.

    A word may be a lone quote or the separator itself, and is seldom quoted, so this is not the dialect of `rows`.
    """
    lines, share = first_lines(content), 0.5 if is_csv else 0.75
    tight = [one for one in lines if "\t" not in one and re.sub(" ?[;,|] ?", "", one).count(" ") <= is_csv]
    for mark in ";,|" if len(tight) >= share * len(lines) else "":
        parted = sum(mark in line[1:-1] or not line.strip(mark) for line in tight)
        if parted > 1 and parted >= share * len(lines):
            # The first choice is a token that is the separator itself.
            cell = re.compile(r'(^M(?=M[^M])|"(?:[^"]|"")*"(?=M|$)|[^M]*)(?:M|$)'.replace("M", re.escape(mark)))
            return "\n".join("\t".join(map(unquoted, cell.findall(line))) for line in content.split("\n"))
    return content


def unquoted_words(words: list[str]) -> list[str]:
    """A file's words without the quotes that a spreadsheet put around all, or around those that need them."""
    were_quoted = '"' not in words and ('""""' in words or all(map(is_quoted, words)))
    return list(map(unquoted, words)) if were_quoted else words


def is_quoted(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == '"'


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if is_quoted(cell) else cell
