"""Tells a file's format from its extension or, where several formats share that, from its first lines."""

from __future__ import annotations

import itertools
import re

from seqlab.base.file_reading import is_misread_utf16
from seqlab.errors import DataError
from seqlab.formats.io.delimited import first_lines, spreadsheet_separator, with_tabs
from seqlab.formats.io.inputs import Input
from seqlab.formats.registry import BY_EXTENSION, XML_ROOTS
from seqlab.formats.tables.columns import NO_COLUMNS
from seqlab.formats.tables.header import table_format
from seqlab.schemes import OUTSIDE, PLAIN, parse

TABLE_EXTENSIONS = (".tsv", ".csv", ".tab")

_PUBTATOR_TITLE = re.compile(r"[^\s|]+\|[tT]\|")
_PUBTATOR_ABSTRACT = re.compile(r"[^\s|]+\|[aA]\|")
_CONLLU_ROW = re.compile(r"\d+(\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3}\s*")
_CONLLU_ROW_WITH_BLANKS = re.compile(r"1( +\S+){5} +(\d+|_) +\S+ +_ +\S+")
_JSON_OBJECT = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[[\s\[]*"(?:[^"\\]|\\.)*",\s*\{\s*"entities"')
# An array of records, a record that is spread over lines, or an object that holds spaCy's pairs.
_NOT_BY_LINES = re.compile(r'\s*(\[\s*[\[{\]]|[\[{][ \t]*\n|\{[^\n{]*"annotations":\s*\[\s*\[)')
_TOKEN_LIST = re.compile(r'"(tokens|words)":\s*\[\s*"')
_TAG_LIST = re.compile(r'"(tags|labels|ner)":\s*\[\s*(\d|"O"|"[BISU]-)')
_XML_START = re.compile(rf"\s*<(\?xml\s|({'|'.join(XML_ROOTS.values())})[\s>])")
_PARQUET_START = b"PAR1\x15"  # the mark, and the first byte of a page
_FEW_ROWS, _MANY_ROWS = 5, 50
_FEW_COLUMNS = 4


class AmbiguousFormat(DataError):
    """The content fits more than one format."""


def detect(file: Input) -> str | None:
    """The format's name, or None for a blank file, which fits any."""
    extension = file.extension
    if BY_EXTENSION.get(extension) == "jsonl":
        return _kind_of_json(file.head(leniently=True))
    if extension in BY_EXTENSION and extension != ".conll":  # that one is often put on CoNLL-U
        return BY_EXTENSION[extension]
    if not extension and file.start(len(_PARQUET_START)) == _PARQUET_START:
        return "parquet"
    head = file.head(leniently=extension in TABLE_EXTENSIONS)
    lines = first_lines(head)
    if ("\t" in head or "_" in head) and any(map(_is_conllu, lines)):
        return "conllu"
    if extension == ".conll":
        return "conll"
    if not lines and extension == ".xml":
        raise file.error(None, "the file is empty")
    if not lines:
        return None
    # Below a title, JSON and XML are refused by their readers, where they would otherwise pass for one long note.
    starts = [head, "\n".join(lines[1:])] if lines[1:] and lines[1][0] in "[{<" else [head]
    for start in filter(_JSON_OBJECT.match, starts):
        return _kind_of_json(start)
    if extension == ".xml" or any(map(_XML_START.match, starts)):
        if kind := kind_of_xml(head):
            return kind
        if extension == ".xml":
            raise file.error(None, "the only XML that seqlab reads is that of i2b2 2012, i2b2 2014 and MEDDOCAN")
    if "|" in head and _is_pubtator(lines):
        return "pubtator"
    is_named_as_table = extension in TABLE_EXTENSIONS or (file.is_pipe and file.columns.are_named)
    if table := table_format(head, lines, file.columns if file.columns.are_named else NO_COLUMNS, is_named_as_table):
        return table
    if extension in TABLE_EXTENSIONS:
        return "conll"
    if is_misread_utf16(head):
        raise file.encoding_error(None)
    if separator := spreadsheet_separator(lines):
        lines = first_lines(with_tabs("\n".join(lines), separator))
    found = _columns_or_prose(lines)
    if found is None:
        raise AmbiguousFormat(
            f"{file.source()}: this may be token columns or plain text; "
            "give the format, conll or text (format=, --format)"
        )
    return found


def _is_conllu(line: str) -> bool:
    return line[0].isdecimal() and bool(_CONLLU_ROW.fullmatch(line) or _CONLLU_ROW_WITH_BLANKS.fullmatch(line))


def _is_pubtator(lines: list[str]) -> bool:
    return bool(_PUBTATOR_TITLE.match(lines[0])) or any(
        _PUBTATOR_TITLE.match(title) and _PUBTATOR_ABSTRACT.match(abstract)
        for title, abstract in itertools.pairwise(lines)
    )


def _kind_of_json(head: str) -> str:
    has_tags = '"ner_tags":' in head or ('"spans":' not in head and _TAG_LIST.search(head))
    if _TOKEN_LIST.search(head) and (has_tags or '"text":' not in head):
        return "huggingface"
    return "json" if _NOT_BY_LINES.match(head) else "jsonl"


def kind_of_xml(head: str) -> str | None:
    """The XML format that a file's start shows. i2b2 2014's scorer takes any root, so its files have several."""
    before, has_text, _ = head.partition("<TEXT>")
    named = (name for name, root in XML_ROOTS.items() if f"<{root.lower()}" in before.lower())
    return next(named, "i2b2-2014" if has_text else None)


def _columns_or_prose(lines: list[str]) -> str | None:
    """Tells "conll" from "text", or gives None if unsure. The lines are stripped, and none is blank."""
    if any(line.split()[0] == "-DOCSTART-" for line in lines if line[0] == "-"):
        return "conll"
    lines = [line for line in lines if line[0] != "#" or line.split()[0] != "#"] or lines
    # Counting blanks spares most prose, which is told by this alone, from being split into words.
    widths = [len(line.split()) if "  " in line or "\t" in line else line.count(" ") + 1 for line in lines]
    width = max(set(widths), key=widths.count, default=0)
    if not lines or widths.count(width) < 0.6 * len(lines):
        return "text"
    rows = [line.split() for line in lines]
    last_cells = [row[-1] for row, own in zip(rows, widths, strict=True) if own == width]
    if width == 1:  # a list of words is text, but one that holds full stops is made of tokens
        return None if len(last_cells) >= max(_FEW_ROWS, 0.9 * len(rows)) and "." in last_cells else "text"

    first_cells = [row[0] for row in rows if len(row) == width and parse(row[0]).prefix != PLAIN]
    if len(first_cells) >= max(2, 0.9 * len(rows)) and OUTSIDE in first_cells:  # the label comes first
        return "conll"
    in_scheme = [cell for cell in last_cells if parse(cell, loosely=True).prefix != PLAIN]
    if in_scheme and len(in_scheme) >= 0.6 * len(rows):
        # "Blood group O" and "Give an X-ray or B-scan" are prose, so a lone line proves nothing.
        # Nor do a few lines that end in a bare O, unless they are all one word and its label.
        is_bare = OUTSIDE in in_scheme and (width == 2 or len(in_scheme) >= 2 * _FEW_ROWS)
        if len(in_scheme) > 1 and (is_bare or any(cell[:2] in ("B-", "I-") for cell in in_scheme)):
            return "conll"
        if len(in_scheme) > 1 or (width == 2 and in_scheme[0][:2] in ("B-", "I-", OUTSIDE)):
            return None

    if len(last_cells) < max(2, 0.9 * len(rows)):
        return "text"
    named = [cell for cell in last_cells if any(map(str.isalpha, cell))]
    if len(named) < len(last_cells) / 2:
        return "text"
    are_tags = all(cell.isupper() for cell in named[1:] or named)  # the first row may be a header
    num_labels = len(set(last_cells))
    look_like_labels = (
        len(rows) >= _FEW_ROWS
        and 1 < num_labels <= len(last_cells) / 2
        and num_labels < len({row[0] for row in rows})
        and sum(cell[-1] in ".?!" for cell in named) < len(named) / 2
    )
    if are_tags and look_like_labels and len(rows) >= _MANY_ROWS and width <= _FEW_COLUMNS:
        return "conll"
    if width > _FEW_COLUMNS:
        return None if look_like_labels and (are_tags or len(rows) >= _MANY_ROWS) else "text"
    return None if are_tags or look_like_labels else "text"
