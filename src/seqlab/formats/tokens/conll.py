"""CoNLL columns: a token a line, the word first and the label last, a blank line after each sentence."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seqlab import schemes
from seqlab._core import columns
from seqlab.document import Document, words_of
from seqlab.errors import DataError
from seqlab.formats.fitting import fitted_column, labelled_tokens, unbroken_words
from seqlab.formats.io import delimited
from seqlab.formats.io.inputs import AmbiguousFormat, Input
from seqlab.formats.registry import DELIMITED, Head, Reading, Writing
from seqlab.formats.tables.columns import LABEL_HEADINGS
from seqlab.formats.tokens.roles import MOST_TITLE_LINES, Roles, ends_in_label, names_in
from seqlab.formats.tokens.token_rows import NEW_DOCUMENT, CellTable, Flags, Rows, tokens_of, with_prefixes

_MARK = "-DOCSTART-"
_SETTING = re.compile(r"# ?[\w.]+( \w+)? =( |$)|# newdoc$")
_FEW_ROWS, _MANY_ROWS = 5, 50


class _TokenRows(NamedTuple):
    table: CellTable
    rows: Rows
    """The rows that are tokens."""
    marks: Rows
    """The rows that start a document."""
    kept: range
    """The word's column, and those after it that are no label."""
    label: int | None
    sentence: int | None
    """The column that a header names as that of the sentences."""
    titles: list[int]
    """The rows above the first token that are neither tokens nor comments."""


def claims(head: Head) -> bool:
    """Rows of equal width are token columns if one column plainly holds labels, and may be if the last is like them."""
    if head.options.word_column is not None or (
        _MARK in head.text and any(one.startswith(_MARK) for one in head.lines)
    ):
        return True
    lines = [line for line in head.lines if line[0] != "#" or line.split()[0] != "#"] or head.lines
    is_table = head.file.extension in DELIMITED
    if is_table and any(names_in(re.split(r'[",;|\s]+', line), head.options) for line in lines[:MOST_TITLE_LINES]):
        return True
    # Counting blanks spares most prose, which is told by this alone, from being split into words.
    widths = [len(line.split()) if "\t" in line or "  " in line[:80] else line.count(" ") + 1 for line in lines]
    if max(map(widths.count, set(widths))) < 0.6 * len(lines):
        return False
    rows = [line.split() for line in delimited.with_tabs("\n".join(lines), is_table).split("\n")]
    widths = [len(row) for row in rows if row] or [0]
    width, count = max(set(widths), key=widths.count), len(widths)
    cells = list(zip(*(row for row in rows if len(row) == width), strict=True))
    if not cells or (width > 1 and any(_are_labels(cells, at, count) for at in range(width))):
        return bool(cells)
    if is_table:  # a table of short notes has no blank rows between sentences
        breaks = len(re.findall(r"\n[\s,;|]*\n", head.text.strip()))
        return breaks < 0.6 * count and (breaks > 1 or (breaks == 1 and all(map(str.isupper, cells[-1]))))
    words, last = cells[0], [cell for cell in cells[-1] if any(map(str.isalpha, cell))]
    if width == 1:  # a list of words is text, but one that holds full stops is made of tokens
        is_like = len(words) >= _FEW_ROWS and "." in words
    elif len(words) < 0.9 * count or 2 * len(last) < len(words) or 2 * sum(cell[-1] in ".?!" for cell in last) > count:
        is_like = width == 2 and any(cell[:2] in ("B-", "I-", schemes.OUTSIDE) for cell in last)
    else:
        are_tags = all(cell.isupper() for cell in last[1:] or last)  # the first row may be a header
        are_few = count >= _FEW_ROWS and 1 < len({*last}) <= count / 2 and len({*last}) < len({*words})
        if are_tags and are_few and count >= _MANY_ROWS and width < _FEW_ROWS:
            return True
        is_like = (are_tags or are_few or schemes.OUTSIDE in last) and (
            count > 1 or (width == 2 and last[0][:2] in ("B-", "I-", "O"))
        )
        is_like &= width < _FEW_ROWS or (are_few and (are_tags or count >= _MANY_ROWS))
    if is_like:
        advice = "give the format, conll or text (format=, --format)"
        raise AmbiguousFormat(f"{head.file.source()}: this may be token columns or plain text; {advice}")
    return False


def _are_labels(columns: Sequence[Sequence[str]], at: int, num_rows: int) -> bool:
    """Lines such as "Blood group O", "B-cell lymphoma" and "Vaccine Hep-B" are prose, so a few prove nothing."""
    is_last = at == len(columns) - 1
    marked = [cell for cell in columns[at] if schemes.parse(cell, loosely=is_last).prefix or cell[-2:] in ("-B", "-I")]
    is_typed, has_outside = any(cell[:2] in ("B-", "I-") for cell in marked), schemes.OUTSIDE in marked
    is_bare = is_last and (len(columns) == 2 or len(marked) >= 2 * _FEW_ROWS or any(cell[1:] for cell in marked))
    return len(marked) >= max(2, 0.6 * num_rows) and (
        (is_typed and (is_last or has_outside)) or (has_outside and is_bare)
    )


def read(file: Input, options: Reading) -> Iterator[Document]:
    table, rows, marks, kept, label, sentence, titles = _token_rows(file, options)
    for row in titles:
        file.warn(table.line(row), "taken for a title or a header, not a token")
    words, *further = (table.codes(column, rows) for column in kept)
    labels = None if label is None else with_prefixes(table.texts(table.codes(label, rows)))
    starts_sentence = np.diff(table.lines[rows], prepend=np.uint32(0)) != 1
    if sentence is not None:  # it is named in each row, or only in its first
        names = np.array(table.texts(table.codes(sentence, rows)), object)
        starts_sentence[1:] |= (names[1:] != names[:-1]) & (names[1:] != "")

    edges = [*np.searchsorted(rows, marks).tolist(), len(rows)]
    heads = [(table.line(row), NEW_DOCUMENT.match(" ".join(table.cells(row)))) for row in marks.tolist()]
    if edges[0]:  # tokens come before any mark
        edges.insert(0, 0)
        heads.insert(0, (table.line(rows[0]), None))
    for number, ((first, stop), (line, named)) in enumerate(zip(itertools.pairwise(edges), heads, strict=True), 1):
        text, tokens = tokens_of(
            table.texts(words[first:stop]),
            starts_sentence[first:stop],
            tuple(table.texts(column[first:stop]) for column in further),
            labels if labels is None or len(heads) == 1 else labels[first:stop],
        )
        id = (named and (named[1] or "").strip()) or (file.name if len(heads) == 1 else f"{file.name}-{number}")
        yield Document(
            text, id=id, tokens=tokens, source=file.source(line) if len(marks) else file.source(unmarked=True)
        )


def _token_rows(file: Input, options: Reading) -> _TokenRows:
    """Cuts the file at tabs alone if that gives even rows, since words may hold blanks, and else at any blanks."""
    content = delimited.with_tabs(file.normalised_text(), file.extension == ".csv")
    if "\t" not in content:
        return _checked(CellTable(content, tabs_only=False), file, options)
    by_tabs = CellTable(content, tabs_only=True)
    by_tabs.values = delimited.unquoted_words(by_tabs.values)
    # Tabs that only pad, that only comments have, or that stand beside blanks as separators, mislead.
    first_words = [word for word in by_tabs.texts(by_tabs.codes(0, slice(20))) if word[:1] != "#"]
    has_header = any(names_in(by_tabs.cells(row), options) for row in range(min(MOST_TITLE_LINES, len(by_tabs.widths))))
    only_pad = ("" in by_tabs.values and not has_header) or by_tabs.widths.max(initial=1) == 1
    tabs_mislead = only_pad or (len(first_words) > 1 and all(" " in word for word in first_words))
    errors = {}
    for tabs_only in (not tabs_mislead, tabs_mislead):
        try:
            return _checked(by_tabs if tabs_only else CellTable(content, tabs_only=False), file, options)
        except DataError as error:
            errors[tabs_only] = error
    raise errors[True]


def _checked(table: CellTable, file: Input, options: Reading) -> _TokenRows:
    firsts = table.codes(0)
    is_mark = table.among(firsts, [table.values.index(_MARK)] if _MARK in table.values else [])
    is_hash = table.among(firsts, [code for code, value in enumerate(table.values) if "#" in value and value[0] == "#"])
    is_plain = ~is_mark & ~is_hash
    counts = np.bincount(table.widths[is_plain if is_plain.any() else ~is_mark], minlength=3)
    width = int(counts.argmax()) if counts.any() else 2
    if width == 1 and counts[2:].max() == counts[1]:  # a tie is no reason to drop the labels
        width = 2 + int(counts[2:].argmax())
    roles = Roles(table, is_plain, width, file, options)
    word, label, is_counted = roles.word, roles.label, roles.is_counted
    kept = range(word, label if label is not None and label > word else width)

    # Where the tokens are numbered no token starts with #, and the cells after the label may be left off.
    is_comment = is_hash & is_counted
    for row in np.flatnonzero(is_hash).tolist():
        if _SETTING.match(line := " ".join(table.cells(row))):
            is_comment[row], is_mark[row] = True, bool(NEW_DOCUMENT.match(line))
    is_wide_enough = (
        table.widths > max(kept[-1], label or 0) if is_counted and roles.has_scheme() else table.widths == width
    )
    fits = is_wide_enough & ~is_mark & ~is_comment
    is_odd = ~fits & ~is_mark & ~is_comment
    rows = np.flatnonzero(fits)
    if label is not None:
        is_odd[rows[_outside_the_scheme(table, rows, label, options)]] = True
    titles = sorted({*_titles(table, is_odd, is_hash, width), *roles.header})
    is_odd[titles] = fits[titles] = False
    for row in np.flatnonzero(is_odd).tolist():
        if not _is_comment(table, row, fits):
            raise file.error(table.line(row), _fault(width if fits[row] else int(table.widths[row]), width))
        fits[row] = False
    rows = np.flatnonzero(fits)
    if "" in table.values and (is_blank := table.codes(word, rows) == table.values.index("")).any():
        raise file.error(table.line(rows[is_blank.argmax()]), "the row's word is empty")
    return _TokenRows(table, rows, np.flatnonzero(is_mark), kept, label, roles.sentence, titles)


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
    for row in range(min(MOST_TITLE_LINES, len(is_odd) - 1)):
        cells = table.cells(row)
        # A token whose label is missing or misspelt must not pass for a title.
        is_apart = table.line(row) + 1 < table.line(row + 1)
        is_wordy = len(cells) > width or (len(cells) == 1 and " " in cells[0])
        is_title = is_odd[row] and (is_apart or is_wordy or cells[-1].lower() in LABEL_HEADINGS)
        if is_hash[row] or ends_in_label(cells) or not is_title:
            break
        titles.append(row)
    return titles


def _is_comment(table: CellTable, row: int, is_token: Flags) -> bool:
    """Whether a row is a comment. `#` can be a token too, so this is asked only of rows that do not fit."""
    cells = table.cells(row)
    opens_sentence = row == 0 or not is_token[row - 1] or table.line(row - 1) + 1 < table.line(row)
    is_hashtag = len(cells) == 1 and cells[0][1:].isalnum()
    is_remark = cells[0] == "#" and len(cells) > 2
    return (opens_sentence or is_remark) and cells[0][:1] == "#" and not is_hashtag and not ends_in_label(cells)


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
    text, bounds = words_of(document) if document.tokens else (document.text, tokens.bounds)
    rows = columns.join_rows(text, bounds, tokens.sentence_ends, cells)
    if rows is None:
        closed_up = columns.join_words(unbroken_words(text, bounds), tokens.sentence_ends)
        rows = columns.join_rows(*closed_up, tokens.sentence_ends, cells)
    if rows is None:
        raise DataError(f"{document.place} has a token with a tab or a line break, which columns cannot hold")
    if _MARK in document.text and f"\n{_MARK}\t" in "\n" + rows:
        raise DataError(f"{document.place} has the token {_MARK}, which in columns starts a document")
    if job.number == 1 and document.source is not None and document.source.unmarked and rows:
        return [rows]
    return ["\t".join([_MARK, *["-X-"] * (len(cells) - 1), "O"]) + "\n\n" + rows]
