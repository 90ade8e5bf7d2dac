"""The start of a delimited file: whether it is a table of notes, its separator, and its header."""

from __future__ import annotations

import contextlib
import csv
import io
import re
from typing import NamedTuple

from seqlab.formats.tables.columns import ColumnNames, is_usual_heading, matching

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t|])"?[\r\n]', re.IGNORECASE)  # as Excel reads it
_ROWS_READ = 40
_MOST_TITLES = 10
_MOST_UNNAMED_TITLES = 2  # in a file whose name does not say that it is a table
_MOST_WORDS_IN_A_TOKEN = 4
_ID_NAME = re.compile(r"(.*[\W_])?id", re.IGNORECASE)
_TEXT_HEADING = re.compile(r'(^|[,;\t|])[ "]*text[ "]*($|[,;\t|])')
_ID_HEADING = re.compile(r'(^|[,;\t|_ "])id[ "]*($|[,;\t|])')
_SPACED = re.compile(r'[,;|] +[^ "]')
WORD_HEADINGS = {"word", "words", "token", "tokens", "form", "text"}


class Row(NamedTuple):
    cells: list[str]
    start: int
    end: int
    """The line after the row's last. Lines count from 0."""

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class TableLayout(NamedTuple):
    separator: str
    header: Row
    body: list[Row]
    """The first rows. The last may be cut short."""
    has_text: bool

    @property
    def fitting(self) -> int:
        return sum(len(row.cells) == len(self.header.cells) for row in self.body)

    @property
    def is_even(self) -> bool:
        """Whether about half of the rows, or more, are as wide as the header."""
        return 2 * self.fitting >= len(self.body) - 1

    @property
    def starts_with_codes(self) -> bool:
        return bool(self.body) and all(any(map(str.isdigit, row.cells[0])) for row in self.body)

    def covers(self, other: TableLayout) -> bool:
        """Whether the other's header is a line of one of this table's rows, as a note's "call, text, or write" is."""
        width, line = len(self.header.cells), other.header.start
        is_sound = self.header.filled > 1 and self.is_even
        # The last row may have been cut short, in a note that runs over the line.
        return is_sound and any(
            row.start <= line < row.end and (len(row.cells) == width or (row is self.body[-1] and row.start < line))
            for row in self.body
        )


def layout_of(head: str, columns: ColumnNames) -> TableLayout | None:
    """The layout that best fits the start of a file, or None if the file is blank. `head` has no BOM."""
    declared = _SEPARATOR_LINE.match(head)
    layouts = [
        _layout(separator, rows, columns.name_of("text"))
        for separator in (declared[1] if declared else _SEPARATORS)
        if (rows := _rows(head, separator)[bool(declared) :])
    ]

    def merit(layout: TableLayout) -> tuple[int, ...]:
        # With the wrong separator a line inside a note may pass for the header of one column.
        width = len(layout.header.cells)
        is_sound = layout.has_text and (width > 1 or layout.header.start == 0)
        is_own = not any(other.covers(layout) for other in layouts)
        return is_own, is_sound, width > 1 and layout.is_even, layout.has_text, layout.fitting, width

    return max(layouts, key=merit) if len(layouts) == (1 if declared else len(_SEPARATORS)) else None


def _rows(head: str, separator: str) -> list[Row]:
    reader = csv.reader(
        io.StringIO(head.replace("\0", "\ufffd"), newline=""), delimiter=separator, skipinitialspace=True
    )
    rows, start = list[Row](), 0
    with contextlib.suppress(csv.Error):  # a cell past the library's limit ends the sample
        for cells in reader:
            row, start = Row(cells, start, reader.line_num), reader.line_num
            rows += [row] * bool(row.filled)
            if len(rows) == _ROWS_READ:
                break
    return rows


def _layout(separator: str, rows: list[Row], text: str) -> TableLayout:
    for at, row in enumerate(rows[: _MOST_TITLES + 1]):
        titles = (2 * above.filled <= row.filled or len(above.cells) != len(row.cells) for above in rows[:at])
        if at and row.cells[0].strip()[:1].isdigit():  # a row of data, whatever else it holds
            continue
        if matching(text, row.cells) and (all(titles) or (at == 1 and len(row.cells) == 1)):
            return TableLayout(separator, row, rows[at + 1 :], True)
    widths = [len(row.cells) for row in rows]
    usual = max(widths, key=lambda width: (widths.count(width), width))
    at = next((at for at, row in enumerate(rows[: _MOST_TITLES + 1]) if len(row.cells) == usual and row.filled > 1), 0)
    return TableLayout(separator, rows[at], rows[at + 1 :], False)


def _starts_with_ids(layout: TableLayout) -> bool:
    """Whether the first column holds ids. Token columns start with the word, or have a heading for it."""
    names = [name.strip().lower() for name in layout.header.cells]
    return layout.starts_with_codes and bool(_ID_NAME.fullmatch(names[0])) and WORD_HEADINGS.isdisjoint(names)


def _may_be_headed(lines: list[str]) -> bool:
    """Whether a header is among the lines. Below a title it must name ids, as a note may say "call, text, or"."""
    if "text" in (first := lines[0].lower()) and _is_header(first):
        return True
    below = (line.lower() for line in lines[1 : _MOST_UNNAMED_TITLES + 1] if "ext" in line or "EXT" in line)
    return any(_is_header(line) and _ID_HEADING.search(line) for line in below)


def _is_header(line: str) -> bool:
    """Whether a line is a header. With a blank after its commas, as in prose, it needs `id` or only usual names."""
    if not _TEXT_HEADING.search(line):
        return False
    names = [name.strip(' "') for name in re.split(f"[{_SEPARATORS}]", line)]
    return not _SPACED.search(line) or "id" in names or all(map(is_usual_heading, names))


def table_format(head: str, lines: list[str], columns: ColumnNames, is_named_as_table: bool) -> str | None:
    """The format of a table of notes; None for token columns, prose and all else. `lines` are the first lines."""
    if not (is_named_as_table or columns.are_named or _may_be_headed(lines)) or not (
        layout := layout_of(head, columns)
    ):
        return None
    names = layout.header.cells
    # Tokens hold no blanks, and notes do.
    prose = [row for row in layout.body if row.cells[0][:1] != "#" and any(" " in cell.strip() for cell in row.cells)]
    has_sentence = any(len(cell.split()) > _MOST_WORDS_IN_A_TOKEN for row in prose for cell in row.cells)
    if not layout.has_text:
        is_parted = len(names) > 1 and layout.is_even
        is_parted |= len(names) == 1 and " " not in names[0].strip() and is_usual_heading(names[0])
        has_notes = has_sentence or 2 * len(prose) > len(layout.body) or _starts_with_ids(layout)
        is_table = is_named_as_table and (columns.are_named or (is_parted and has_notes))
    elif columns.are_named or (len(names) > 1 and matching("id", names)):
        is_table = True
    elif is_named_as_table:
        has_no_label = len(names) == 1 or (layout.starts_with_codes and matching("text", names[-1:]))
        is_table = bool(has_no_label) or has_sentence or 5 * len(prose) > len(layout.body) or not layout.body
    else:
        is_table = len(names) > 1 and layout.fitting >= max(1, len(layout.body) - 1) and bool(prose)
    return None if not is_table else "tsv" if layout.separator == "\t" else "csv"
