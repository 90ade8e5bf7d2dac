"""Tells from a term list's first rows how it is parted, whether it has a header, and which columns hold what."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

_KINDS = "concept|disease|disorder|condition|diagnosis|symptom|drug|medication|chemical|gene|procedure"
_MAIN = f"(preferred|common|generic|canonical|main|display|entity|term|{_KINDS})"
_TERM = re.compile(f"({_MAIN} )?(term|name|phrase|word|string|str|text|mention|entity)s?")
_WEAK_TERM = re.compile(f"((preferred|short|long) )?(label|description|title|{_KINDS})s?")
_OTHER_NAME = re.compile(r"\w+ (term|name)s?")
_SYNONYM = re.compile(r"(\w+ )?(synonyms?|alias(es)?)|(brand|trade|other|alternative|alternate) names?")
_TYPE = re.compile(r"((semantic|entity) )?(type|class|category|tag|label)( name)?")
_ID = re.compile(r"(\w+ )?(id|code|cui|no|index|key)|")
_CODE = re.compile(r"\S*\d\S*")
_MOST_TYPES = 200

TITLE_LINES = 5


class Layout(NamedTuple):
    skipped: int
    """How many rows stand above the data."""
    terms: list[int]
    type: int | None


def folded(name: str) -> str:
    return " ".join(re.split(r"[\s_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.strip()).lower()))


def _matching(pattern: re.Pattern[str], header: list[str]) -> list[int]:
    return [at for at, name in enumerate(header) if pattern.fullmatch(name)]


def is_header(row: list[str]) -> bool:
    """`asthma, disease` is a term and its type, so such a word counts only in a row that opens as headers do."""
    header = list(map(folded, row))
    opens = any(pattern.fullmatch(header[0]) for pattern in (_ID, _WEAK_TERM, _TYPE)) and len(header) > 1
    return bool(_matching(_TERM, header) or _matching(_SYNONYM, header) or (opens and _term_columns(header)))


def is_header_with_blanks(line: str) -> bool:
    return is_header(line.split()) and not is_header([line])


def _term_columns(header: list[str]) -> list[int]:
    others = [at for at in _matching(_OTHER_NAME, header) if not _TYPE.fullmatch(header[at])]
    synonyms = _matching(_SYNONYM, header)
    unnamed = [at for at, name in enumerate(header) if synonyms and at < synonyms[0] and not _ID.fullmatch(name)]
    main = _matching(_TERM, header) or _matching(_WEAK_TERM, header)[:1] or unnamed[:1] or others[:1]
    return sorted({*main, *synonyms})


def separator_of(lines: list[str], extension: str) -> str | None:
    """Commas and semicolons are part of a term, unless a header or the file's name says that it is a table."""
    with_tabs = sum("\t" in line.strip() for line in lines)
    if 2 * with_tabs >= len(lines) > 0 or (with_tabs and extension in (".tsv", ".tab")):
        return "\t"
    parted = {mark: list(csv.reader((line[:9999] for line in lines), delimiter=mark)) for mark in ";|,"}
    for mark, rows in parted.items():
        if any(len(row) > 1 and is_header(row) for row in rows[: TITLE_LINES if extension == ".csv" else 2]):
            return mark
    tables = (mark for mark, rows in parted.items() if 2 * sum(len(row) > 1 for row in rows) > len(rows))
    return next(tables, None) if extension == ".csv" else None


def layout_of(rows: list[list[str]], columns: Sequence[str | int], type_column: str | int | None) -> Layout:
    """Raises LookupError, with the reason, if the rows do not tell."""
    wanted = [*columns, type_column]
    names = [folded(name) for name in wanted if isinstance(name, str)]
    for skipped, row in enumerate(rows[:TITLE_LINES], 1):
        header = list(map(folded, row))
        if set(names) <= set(header) if names else sum(map(bool, row)) > 1 and is_header(row):
            *chosen, typed = (header.index(folded(at)) if isinstance(at, str) else at for at in wanted)
            terms = [at for at in chosen if at is not None] or _term_columns(header) or [0]
            types = (at for at in _matching(_TYPE, header) if at not in terms)
            return Layout(skipped, terms, next(types, None) if typed is None else typed)
        if sum(map(bool, row)) > 1:  # it is no title, so the data has begun
            break
    if names:
        raise LookupError(f"no header has the columns {', '.join(map(repr, names))}")
    skipped = int(bool(rows) and is_header(rows[0]))
    if numbers := [at for at in columns if isinstance(at, int)]:
        return Layout(skipped, numbers, type_column if isinstance(type_column, int) else None)
    if len(rows[0]) > 1 and sum(bool(_CODE.fullmatch(row[0])) for row in rows[1:] or rows) > 0.9 * len(rows[1:]):
        raise LookupError(
            "the first column holds codes, and no header says which holds the terms; "
            "head it 'term', or name it with --terms FILE:COLUMN (Terms(path, columns=...))"
        )
    seconds = [row[1] for row in rows if len(row) == 2]
    are_types = 0 < 2 * len(set(seconds)) <= min(len(seconds), _MOST_TYPES) and not any(map(_CODE.fullmatch, seconds))
    return Layout(skipped, [0], type_column if isinstance(type_column, int) else 1 if are_types else None)
