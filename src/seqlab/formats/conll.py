"""CoNLL columns: a token a line, the word first and the label last, a blank line after each sentence."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqlab import schemes
from seqlab._core import columns
from seqlab.document import Document
from seqlab.errors import DataError
from seqlab.formats import separators
from seqlab.formats.cells import fitted_column
from seqlab.formats.flattening import labelled_tokens
from seqlab.formats.inputs import Input
from seqlab.formats.registry import Reading, Writing
from seqlab.formats.table import Rows, Table, tokens_of

logger = logging.getLogger("seqlab")

_MARK = "-DOCSTART-"
_WORD_HEADINGS = {"word", "words", "token", "tokens", "form", "text"}
_LABEL_HEADINGS = {"label", "labels", "tag", "tags", "ner", "ner_tag", "ner_tags", "pos", "upos", "chunk"}
_MOST_TITLE_LINES = 3


class _Layout(NamedTuple):
    table: Table
    rows: Rows
    """The rows that are tokens."""
    marks: Rows
    """The rows that start a document."""
    width: int
    label: int | None
    titles: list[int]
    """The lines above the first token that are neither tokens nor comments."""


def read(file: Input, options: Reading) -> Iterator[Document]:
    table, rows, marks, width, label, titles = _layout(file, options)
    for line in titles:
        logger.warning("%s: taken for a title or a header, not a token", file.source(line))
    words, *further = (table.codes(column, rows) for column in range(width if label is None else label))
    labels = None if label is None else table.codes(label, rows)
    starts_sentence = np.diff(table.lines[rows], prepend=np.uint32(0)) != 1

    edges = [*np.searchsorted(rows, marks).tolist(), len(rows)]
    lines = table.lines[marks].tolist()
    if edges[0]:  # tokens come before any mark
        edges.insert(0, 0)
        lines.insert(0, table.line(rows[0]))
    for number, (first, stop) in enumerate(itertools.pairwise(edges), 1):
        text, tokens = tokens_of(
            table.texts(words[first:stop]),
            starts_sentence[first:stop],
            tuple(table.texts(column[first:stop]) for column in further),
            None if labels is None else table.texts(labels[first:stop]),
        )
        yield Document(
            text,
            id=file.name if len(lines) == 1 else f"{file.name}-{number}",
            tokens=tokens,
            source=file.source(lines[number - 1]) if len(marks) else file.source(unmarked=True),
        )


def _layout(file: Input, options: Reading) -> _Layout:
    """Cuts at tabs alone if that gives even rows, since words may then hold blanks, and else at any blanks."""
    content = file.normalised_text()
    if separator := separators.spreadsheet_separator(content):
        content = separators.with_tabs(content, separator)
    if "\t" not in content:
        return _checked(Table(content, tabs_only=False), file, options)
    by_tabs = Table(content, tabs_only=True)
    if '"' not in by_tabs.values and (
        '""""' in by_tabs.values or all(map(separators.is_quoted, by_tabs.values))
    ):
        by_tabs.values = list(map(separators.unquoted, by_tabs.values))
    # Tabs that only pad, or that stand beside blanks as separators, mislead.
    first_words = by_tabs.texts(by_tabs.codes(0, slice(20)))
    tabs_mislead = "" in by_tabs.values or (len(first_words) > 3 and all(" " in word for word in first_words))
    errors = {}
    for tabs_only in (not tabs_mislead, tabs_mislead):
        try:
            return _checked(by_tabs if tabs_only else Table(content, tabs_only=False), file, options)
        except DataError as error:
            errors[tabs_only] = error
    raise errors[True]


def _checked(table: Table, file: Input, options: Reading) -> _Layout:
    words = table.codes(0)
    is_mark = table.among(words, [table.values.index(_MARK)] if _MARK in table.values else [])
    is_hash = table.among(words, [code for code, value in enumerate(table.values) if value[:1] == "#"])
    widths = table.widths[~is_mark & ~is_hash]
    if not len(widths):
        widths = table.widths[~is_mark]
    counts = np.bincount(widths, minlength=3)
    width = int(counts.argmax()) if len(widths) else 2
    if width == 1 and counts[2:].max() == counts[1]:  # a tie is no reason to drop the labels
        width = 2 + int(counts[2:].argmax())
    label = _label_index(options.label_column, width, file)

    fits = (table.widths == width) & ~is_mark
    is_odd = ~fits & ~is_mark
    rows = np.flatnonzero(fits)
    if label is not None:
        is_odd[rows[_outside_the_scheme(table, rows, label, options)]] = True
    titles = _titles(table, is_odd, is_hash, rows)
    is_odd[titles] = fits[titles] = False
    for row in np.flatnonzero(is_odd).tolist():
        opens_sentence = row == 0 or not fits[row - 1] or table.line(row - 1) + 1 < table.line(row)
        if not (is_hash[row] and opens_sentence and not _ends_in_label(table, row)):
            raise file.error(table.line(row), _fault(int(table.widths[row]), width))
        fits[row] = False  # a comment
    rows = np.flatnonzero(fits)
    if "" in table.values and len(blank := rows[table.among(words[rows], [table.values.index("")])]):
        raise file.error(table.line(blank[0]), "the row has no word in its first column")
    return _Layout(table, rows, np.flatnonzero(is_mark), width, label, table.lines[titles].tolist())


def _label_index(column: int | str | None, width: int, file: Input) -> int | None:
    if column == "none" or (column is None and width == 1):
        return None
    if column is None:
        return width - 1
    if isinstance(column, str) or not 0 < abs(column) < width:
        raise file.error(
            None,
            f"the label column cannot be {column!r}: the word is column 0 and the last column is {width - 1}; "
            'give "none" if there are no labels',
        )
    return column % width


def _outside_the_scheme(table: Table, rows: Rows, label: int, options: Reading) -> Rows:
    """Which of the rows have a plain label in a file of B and I labels, where it must be a slip."""
    codes = table.codes(label, rows)
    names = table.distinct(codes)
    parsed = {code: schemes.parse(name, loosely=True) for code, name in names.items()}
    plain = [code for code in names if parsed[code].prefix == schemes.PLAIN]
    if not plain or not any(found.prefix in ("B", "I") for found in parsed.values()):
        return rows[:0]
    unexplained = np.flatnonzero(table.among(codes, [c for c in plain if names[c] not in options.relabel]))
    return unexplained if 2 * len(unexplained) <= len(rows) else rows[:0]


def _titles(table: Table, is_odd: np.ndarray, is_hash: np.ndarray, rows: Rows) -> list[int]:
    titles = []
    for row in range(min(_MOST_TITLE_LINES, len(is_odd) - 1)):
        word, last = (table.texts(table.codes(column, slice(row, row + 1)))[0] for column in (0, -1))
        is_header = word.lower() in _WORD_HEADINGS and last in _LABEL_HEADINGS | {
            *map(str.title, _LABEL_HEADINGS)
        }
        # A token whose label is missing or misspelt must not pass for a title.
        is_apart = table.line(row) + 1 < table.line(row + 1)
        is_wordy = " " in word or (table.widths[row] > 1 and row not in rows[:_MOST_TITLE_LINES])
        is_title = is_odd[row] and (is_apart or is_wordy or last.lower() in _LABEL_HEADINGS)
        if is_hash[row] or _ends_in_label(table, row) or not (is_header or is_title):
            break
        titles.append(row)
    return titles


def _ends_in_label(table: Table, row: int) -> bool:
    last = table.texts(table.codes(-1, slice(row, row + 1)))[0]
    return table.widths[row] > 1 and schemes.parse(last).prefix != schemes.PLAIN


def _fault(found: int, width: int) -> str:
    if found == width:
        return "the label is neither O nor prefixed like the others (B-, I-); correct it, or drop it with relabel"
    return (
        f"the row has {found} column{'s' * (found != 1)} where most have {width}; "
        "give every token the same columns, parted by tabs if words hold blanks"
    )


def render(document: Document, job: Writing) -> list[str]:
    tokens = labelled_tokens(document, job)
    cells = [fitted_column(column, document, job) for column in (*tokens.columns, tokens.labels or ())]
    if len(tokens.bounds):
        job.num_columns = job.num_columns or len(cells) + 1
        if job.num_columns != len(cells) + 1:
            raise DataError(
                f"{document.place} has {len(cells) + 1} columns but earlier documents have {job.num_columns}; "
                "write them to separate files"
            )
    rows = columns.join_rows(document.text, tokens.bounds, tokens.sentence_ends, cells)
    if rows.count("\n") != len(tokens.bounds) + len(tokens.sentence_ends) or "\r" in rows:
        raise DataError(f"{document.place} has a token with a line break in it, which columns cannot hold")
    if rows.startswith(_MARK + "\t") or f"\n{_MARK}\t" in rows:
        raise DataError(f"{document.place} has the token {_MARK}, which in columns starts a document")
    if job.number == 1 and document.source is not None and document.source.unmarked and rows:
        return [rows]
    return ["\t".join([_MARK, *["-X-"] * (len(cells) - 1), "O"]) + "\n\n" + rows]
