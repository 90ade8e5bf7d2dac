"""JSON however it is laid out: records in one array, or one after another, each on any number of lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from seqlab.document import Document
from seqlab.formats.io.inputs import Input
from seqlab.formats.records import jsonl
from seqlab.formats.registry import Head, Reading

_BLANKS = re.compile(r"\s*")
_ARRAY = re.compile(r'\s*\[(?!\s*")')  # one that starts with a string is a record of spaCy's
# An array of records, a record that is spread over lines, or an object that holds spaCy's pairs.
_NOT_BY_LINES = re.compile(r'\s*(\[\s*[\[{\]]|[\[{][ \t]*\n|\{[^\n{]*"annotations":\s*\[\s*\[)')
_BETWEEN = re.compile(r"\s*(?:(,)\s*|(?=\]))")


def claims(head: Head) -> bool:
    return bool(_NOT_BY_LINES.match(jsonl.json_start(head) or ""))


def read(file: Input, options: Reading) -> Iterator[Document]:
    return jsonl.documents(file, _unwrapped(records(file)), options)


def _unwrapped(found: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Unwraps the pairs that annotation tools for spaCy put in {"classes": [...], "annotations": [...]}."""
    for line, record in found:
        if isinstance(record, dict) and "classes" in record and isinstance(record.get("annotations"), list):
            yield from ((line, pair) for pair in record["annotations"] if pair is not None)
        else:
            yield line, record


def records(file: Input) -> Iterator[tuple[int, Any]]:
    """Yields each record of the file after the line on which it starts."""
    content, decode = file.normalised_text(), json.JSONDecoder().raw_decode
    array = _ARRAY.match(content)
    line, counted, at = 1, 0, _skipped(content, array.end() if array else 0)
    while not content.startswith("]", at) if array else at < len(content):
        line, counted = line + content.count("\n", counted, at), at
        try:
            record, at = decode(content, at)
        except json.JSONDecodeError as error:
            line, problem = error.lineno, f"invalid JSON at character {error.colno} ({error.msg})"
            break
        except (ValueError, RecursionError):
            problem = jsonl.TOO_DEEP
            break
        yield line, record
        if not (gap := (_BETWEEN if array else _BLANKS).match(content, at)):
            problem = "a comma or the array's closing bracket must follow this record; is the file cut short?"
            break
        at = gap.end()
    else:
        if not array or _skipped(content, at + 1) == len(content):
            return
        line, problem = line + content.count("\n", counted, at), "more follows the end of the JSON array"
    raise file.error(line, problem)  # out here, because the parser's own error holds the note


def _skipped(content: str, at: int) -> int:
    blanks = _BLANKS.match(content, at)
    return blanks.end() if blanks else at
