"""PubTator: a title line, an abstract line, then a tab-separated line for each mention and relation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from seqlab._core import columns
from seqlab.document import Document
from seqlab.formats.fitting import BREAKS, continuous, fitted, on_one_line
from seqlab.formats.io.inputs import Input
from seqlab.formats.meta import kept_by
from seqlab.formats.offsets import Mark, misses, placed, report_mismatches
from seqlab.formats.registry import Head, Reading, Writing

_PASSAGE = re.compile(r"([^\t|]+)\|([taTA])\|")
_ID = re.compile(r"([^\s|]+)\|([taTA])\|")
_NOT_IN_AN_ID = re.compile(r"[\s|\ufeff]")
_FIELDS = ("concept", "parts")
"""The attributes that a mention's sixth and seventh fields become."""
_MOST_HEADINGS = 3

_Entry = tuple[int, str]
"""A line of a mention or a relation, after its number."""


def claims(head: Head) -> bool:
    """Whether the file starts with a title, or has one that its abstract follows."""
    kinds = "".join(found[2] if (found := _ID.match(line)) else " " for line in head.lines) if "|" in head.text else ""
    return kinds[:1] in ("t", "T") or "ta" in kinds.lower()


def read(file: Input, options: Reading) -> Iterator[Document]:
    missed, num_spans = list[int](), 0
    for passages in _passages(file):
        document, wrong = _document(file, *passages)
        missed += wrong
        num_spans += len(document.spans)
        yield document
    report_mismatches(file, missed, num_spans)


def _passages(file: Input) -> Iterator[tuple[int, str, str, str | None, list[_Entry]]]:
    """The line, id, title, abstract and other lines of each document."""
    title: tuple[int, str, str] | None = None
    abstract: str | None = None
    entries: list[_Entry] = []
    headings: list[int] = []
    entry_start = ""
    for number, line in file.lines():
        if title and line.startswith(entry_start):  # most lines, so they are spared the pattern
            entries.append((number, line))
        elif (passage := _PASSAGE.match(line)) is None:
            if not line.strip():
                continue
            if title:
                entries.append((number, line))
                continue
            headings.append(number)
            if "\t" in line.strip() or len(headings) > _MOST_HEADINGS:
                break
        elif passage[2] in "tT":
            if title:
                yield *title, abstract, entries
            title, abstract, entries = (number, passage[1], line[passage.end() :]), None, []
            entry_start = passage[1] + "\t"
        elif title and title[1] == passage[1] and abstract is None:
            abstract = line[passage.end() :]
        else:
            raise file.error(number, "an abstract must follow the title line (ID|t|...) of its own document")
    if title:
        yield *title, abstract, entries
    elif headings:
        raise file.error(headings[0], "a PubTator document must start with its title line (ID|t|...)")
    for number in headings:
        file.warn(number, "taken for a heading, not a document")


def _document(
    file: Input, line: int, id: str, title: str, abstract: str | None, entries: list[_Entry]
) -> tuple[Document, list[int]]:
    """A document, and the lines of its mentions that miss their quotes."""
    mentions, marks, relations = _annotations(file, id, entries)
    text = f"{title} {abstract}" if abstract else title
    # The offsets do not count blanks that an editor has added.
    trimmed = f"{title.rstrip()} {abstract.rstrip()}" if abstract else title.rstrip()
    if trimmed != text and len(misses(trimmed, marks)) < len(misses(text, marks)):
        title, text = title.rstrip(), trimmed
    places, wrong = placed(file, text, marks)
    offsets = np.array([edge for (pair,) in places for edge in pair], np.uint32)
    spans = columns.make_spans(text, offsets, [fields[4].strip() for fields in mentions])
    for span, fields in zip(spans, mentions, strict=True):
        if len(fields) > 5:
            span.attributes = {"concept": fields[5]}
            if len(fields) > 6:
                span.attributes["parts"] = "\t".join(fields[6:])
    meta: dict[str, Any] = {"title_end": len(title)} | ({"relations": relations} if relations else {})
    return Document(text, spans, id=id, meta={"pubtator": meta}, source=file.source(line, misplaced=len(wrong))), wrong


def _annotations(file: Input, id: str, entries: list[_Entry]) -> tuple[list[list[str]], list[Mark], list[list[str]]]:
    """The fields and the marks of the mentions, and the relations."""
    mentions, marks, relations = [], list[Mark](), []
    for number, line in entries:
        fields = line.rstrip().split("\t")
        if len(fields) < 3:
            raise file.error(number, "expected a title, an abstract, or a mention with tabs between its fields")
        if fields[0] != id and fields[0].strip() != id.strip():
            raise file.error(number, "the line's id is not that of the title above it")
        if fields[1][:1].isalpha() and not (fields[2].isdecimal() and len(fields) > 5):
            relations.append(fields[1:])
            continue
        try:
            offsets = int(fields[1]), int(fields[2])
        except ValueError:
            raise file.error(number, "a mention's start and end must be whole numbers") from None
        if len(fields) < 5 or not fields[4].strip():
            raise file.error(number, "a mention needs an id, a start, an end, its text and a type")
        mentions.append(fields)
        marks.append((number, (offsets,), fields[3]))
    return mentions, marks, relations


def render(document: Document, job: Writing) -> list[str]:
    id = fitted(str(document.id or job.number), document, job, _NOT_IN_AN_ID)
    meta = kept_by("pubtator", document)
    text = on_one_line(document.text)
    if text != document.text:
        job.losses.add("texts whose tabs and line breaks became blanks", document)
    cut = _title_end(document.text, meta.get("title_end"))
    lines = [f"{id}|t|{text[:cut]}", f"{id}|a|{text[cut + 1 :]}"]
    for span in document.spans:
        attributes = span.attributes or {}
        further = [on_one_line(str(attributes.get(name, ""))) for name in _FIELDS]
        label = fitted(span.label, document, job)
        for piece in continuous(span, document, job, holds_attributes=attributes.keys() <= {*_FIELDS}):
            fields = [id, str(piece.start), str(piece.end), text[piece.start : piece.end], label]
            lines.append("\t".join(fields + further[: 1 + bool(further[1])]))
    lines += ["\t".join([id, *map(on_one_line, relation)]) for relation in meta.get("relations", ())]
    return ["\n".join(lines) + "\n\n"]


def _title_end(text: str, as_read: int | None) -> int:
    """Where the separator stands: where it was read, or at the first line break. Else all is title."""
    if as_read is not None and text[as_read : as_read + 1] == " " and as_read + 1 < len(text):
        return as_read
    found = re.search(f"[{BREAKS}]", text[:-1])
    return found.start() if found else len(text)
