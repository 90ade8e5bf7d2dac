"""CoNLL columns: a token a line, the word first and the label last, a blank line after each sentence."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqlab import schemes
from seqlab._core import columns
from seqlab.document import Document
from seqlab.errors import DataError
from seqlab.formats.fitting import fitted_column, labelled_tokens, unbroken_words
from seqlab.formats.io import delimited
from seqlab.formats.io.inputs import Input
from seqlab.formats.registry import Reading, Writing
from seqlab.formats.tables.header import WORD_HEADINGS
from seqlab.formats.tokens.token_rows import CellTable, Flags, Rows, tokens_of

_MARK = "-DOCSTART-"
_LABEL_HEADINGS = {"label", "labels", "tag", "tags", "ner", "ner_tag", "ner_tags", "pos", "upos", "chunk"}
_MOST_TITLE_LINES = 3
_ROWS_SAMPLED = 1000


class _TokenRows(NamedTuple):
    table: CellTable
    rows: Rows
    """The rows that are tokens."""
    marks: Rows
    """The rows that start a document."""
    width: int
    label: int | None
    titles: list[int]
    """The rows above the first token that are neither tokens nor comments."""


def read(file: Input, options: Reading) -> Iterator[Document]:
    table, rows, marks, width, label, titles = _token_rows(file, options)
    kept = range(1, width) if label == 0 else range(label or width)
    _refuse_misplaced_words(table, rows, kept, titles, file)
    for row in titles:
        file.warn(table.line(row), "taken for a title or a header, not a token")
    words, *further = (table.codes(column, rows) for column in kept)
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


def _token_rows(file: Input, options: Reading) -> _TokenRows:
    """Cuts the file at tabs alone if that gives even rows, since words may hold blanks, and else at any blanks."""
    content = file.normalised_text()
    lines = delimited.unpadded(delimited.first_lines(content))
    if separator := delimited.spreadsheet_separator(lines, 0.5 if file.extension == ".csv" else 0.75):
        content = delimited.with_tabs(content, separator)
    if "\t" not in content:
        return _checked(CellTable(content, tabs_only=False), file, options)
    by_tabs = CellTable(content, tabs_only=True)
    by_tabs.values = delimited.unquoted_words(by_tabs.values)
    # Tabs that only pad, or that stand beside blanks as separators, mislead.
    first_words = by_tabs.texts(by_tabs.codes(0, slice(20)))
    only_pad = "" in by_tabs.values or by_tabs.widths.max(initial=1) == 1
    tabs_mislead = only_pad or (len(first_words) > 3 and all(" " in word for word in first_words))
    errors = {}
    for tabs_only in (not tabs_mislead, tabs_mislead):
        try:
            return _checked(by_tabs if tabs_only else CellTable(content, tabs_only=False), file, options)
        except DataError as error:
            errors[tabs_only] = error
    raise errors[True]


def _checked(table: CellTable, file: Input, options: Reading) -> _TokenRows:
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
        if options.label_column is None:
            _refuse_misplaced_labels(table, rows, width, file)
        is_odd[rows[_outside_the_scheme(table, rows, label, options)]] = True
    titles = _titles(table, is_odd, is_hash, width)
    is_odd[titles] = fits[titles] = False
    for row in np.flatnonzero(is_odd).tolist():
        if not _is_comment(table, row, fits):
            raise file.error(table.line(row), _fault(int(table.widths[row]), width))
        fits[row] = False
    rows = np.flatnonzero(fits)
    if "" in table.values:
        is_blank = table.codes(int(label == 0), rows) == table.values.index("")
        if is_blank.any():
            raise file.error(table.line(rows[is_blank.argmax()]), "the row's word is empty")
    return _TokenRows(table, rows, np.flatnonzero(is_mark), width, label, titles)


def _label_index(column: int | str | None, width: int, file: Input) -> int | None:
    if column == "none" or (column is None and width == 1):
        return None
    if column is None:
        return width - 1
    if isinstance(column, str) or width == 1 or not -width <= column < width:
        raise file.error(
            None,
            f"the label column cannot be {column!r}: the columns are numbered from 0 to {width - 1}; "
            'give "none" if there are no labels',
        )
    return column % width


def _refuse_misplaced_labels(table: CellTable, rows: Rows, width: int, file: Input) -> None:
    """Refuses a last column of remarks or scores, which would be learnt in place of the B and I labels."""

    def holds_scheme(column: int) -> bool:
        cells = table.texts(table.codes(column, rows[:_ROWS_SAMPLED]))
        prefixes = [schemes.parse(cell).prefix for cell in cells]
        return ("B" in prefixes or "I" in prefixes) and prefixes.count(schemes.PLAIN) <= len(cells) // 10

    last = set(table.texts(table.codes(width - 1, rows[:_ROWS_SAMPLED])))
    if sum(cell.count(" ") >= 2 for cell in last) > len(last) / 2:
        raise file.error(None, "the last column holds sentences, not labels; give a table of notes as JSON Lines")
    if len(rows) > 1 and schemes.scheme_of(last) == "plain":
        for column in filter(holds_scheme, range(width - 1)):
            raise file.error(
                None,
                f"column {column} holds B and I labels but the last, {width - 1}, does not; "
                "say which is the label (label_column=, --label-column)",
            )


def _refuse_misplaced_words(table: CellTable, rows: Rows, kept: range, titles: list[int], file: Input) -> None:
    """Refuses a data frame's index, or numbers of tokens or sentences, which would be learnt as the words."""
    if len(kept) < 2 or not len(rows):
        return
    advice = "but the word must come first; remove the columns before it, and end each sentence with a blank row"
    for row in titles:
        names = [cell.lower() for cell in table.cells(row)]
        named = [at for at in kept if len(names) == table.widths[rows[0]] and names[at] in WORD_HEADINGS]
        if named and named[0] != kept[0]:
            raise file.error(table.line(row), f"the header puts the words in column {named[0]}, {advice}")
    first, second = (table.texts(table.codes(column, rows[:_ROWS_SAMPLED])) for column in kept[:2])
    if all(cell.isdecimal() and len(cell) < 10 for cell in first) and any(map(str.isalpha, second)):
        steps = np.diff(list(map(int, first)))
        if 1 in steps and np.isin(steps, (0, 1)).mean() >= 0.5:
            raise file.error(table.line(rows[0]), f"column {kept[0]} numbers the rows or the sentences, {advice}")


def _outside_the_scheme(table: CellTable, rows: Rows, label: int, options: Reading) -> Rows:
    """Which of the rows have a plain label in a file of B and I labels, where it must be a slip."""
    codes = table.codes(label, rows)
    names = table.distinct(codes)
    parsed = {code: schemes.parse(name, loosely=True) for code, name in names.items()}
    plain = [code for code in names if parsed[code].prefix == schemes.PLAIN]
    is_typed = any(prefix in ("B", "I") and kind != schemes.UNTYPED for prefix, kind in parsed.values())
    if not plain or not (is_typed or {"B", "I", "O"} <= {*names.values()}):
        return rows[:0]
    unexplained = np.flatnonzero(table.among(codes, [c for c in plain if names[c] not in options.relabel]))
    # Among many plain labels it is the few with a hyphen that are the exception.
    return unexplained if 2 * len(unexplained) <= len(rows) or (is_typed and len(plain) <= 2) else rows[:0]


def _titles(table: CellTable, is_odd: Flags, is_hash: Flags, width: int) -> list[int]:
    titles = []
    for row in range(min(_MOST_TITLE_LINES, len(is_odd) - 1)):
        cells = table.cells(row)
        has_label_heading = cells[-1].lower() in _LABEL_HEADINGS
        is_header = cells[0].lower() in WORD_HEADINGS and has_label_heading
        # A token whose label is missing or misspelt must not pass for a title.
        is_apart = table.line(row) + 1 < table.line(row + 1)
        is_wordy = len(cells) > width or (len(cells) == 1 and " " in cells[0])
        is_title = is_odd[row] and (is_apart or is_wordy or has_label_heading)
        if is_hash[row] or _ends_in_label(cells) or not (is_header or is_title):
            break
        titles.append(row)
    return titles


def _is_comment(table: CellTable, row: int, is_token: Flags) -> bool:
    """Whether a row is a comment. `#` can be a token too, so this is asked only of rows that do not fit."""
    cells = table.cells(row)
    opens_sentence = row == 0 or not is_token[row - 1] or table.line(row - 1) + 1 < table.line(row)
    is_hashtag = len(cells) == 1 and cells[0][1:].isalnum()
    return opens_sentence and cells[0][:1] == "#" and not is_hashtag and not _ends_in_label(cells)


def _ends_in_label(cells: list[str]) -> bool:
    words = " ".join(cells).split()
    return len(words) > 1 and schemes.parse(words[-1]).prefix != schemes.PLAIN


def _fault(found: int, width: int) -> str:
    if found == width:
        return "the label is neither O nor prefixed like the others (B-, I-); correct it or relabel it"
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
                f"{document.place} has {len(cells) + 1} columns but earlier ones have {job.num_columns}; "
                "write them to separate files"
            )
    rows = columns.join_rows(document.text, tokens.bounds, tokens.sentence_ends, cells)
    if rows is None:
        closed_up = columns.join_words(unbroken_words(document.text, tokens.bounds), tokens.sentence_ends)
        rows = columns.join_rows(*closed_up, tokens.sentence_ends, cells)
    if rows is None:
        raise DataError(f"{document.place} has a token with a tab or a line break, which columns cannot hold")
    if _MARK in document.text and f"\n{_MARK}\t" in "\n" + rows:
        raise DataError(f"{document.place} has the token {_MARK}, which in columns starts a document")
    if job.number == 1 and document.source is not None and document.source.unmarked and rows:
        return [rows]
    return ["\t".join([_MARK, *["-X-"] * (len(cells) - 1), "O"]) + "\n\n" + rows]
