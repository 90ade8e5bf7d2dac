"""The three XML formats. A span's label is its type, and its element is the type's category.

`meta["i2b2"]["relations"]` keeps the links between spans, each as its element and its attributes.
"""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from seqlab._core import columns
from seqlab.base.paths import split_name
from seqlab.document import Document, Span
from seqlab.formats.fitting import continuous, fitted
from seqlab.formats.io.inputs import Input
from seqlab.formats.meta import kept_by
from seqlab.formats.offsets import Mark, misses, placed, report_mismatches, squeezed
from seqlab.formats.registry import XML_ROOTS, Head, Reading, Writing
from seqlab.formats.standoff import xml_notes
from seqlab.formats.standoff.categories import EVENTS, IDENTIFIERS
from seqlab.formats.standoff.xml_notes import NOT_IN_XML, Tag, escaped, unescaped

_PATIENT_AND_RECORD = re.compile(r"(?:.*/)?(\d+)-\d+")
_START = re.compile(rf"<(\?xml\s|({'|'.join(XML_ROOTS.values())})(\s|>|$))")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_PLACING = {"start", "end", "text", "type", "TYPE"}
# The official scorers need these attributes, in this order.
_ORDER_2012 = {
    "EVENT": ("modality", "polarity", "type"),
    "TIMEX3": ("type", "val", "mod"),
    "SECTIME": ("type", "dvalue"),
}
_ORDER_2014 = ("TYPE", "comment")


class XmlCodec:
    def __init__(self, name: str) -> None:
        self._name, self._is_2012 = name, name == "i2b2-2012"
        self._categories = EVENTS if self._is_2012 else IDENTIFIERS
        self._not_kept = _PLACING if self._is_2012 else _PLACING | {"id"}  # only in 2012 do links name the ids

    def _group(self, id: str | None) -> str | None:
        """The patient in a document's id. i2b2 2014 names a file for its patient and record, as in 900-01."""
        found = _PATIENT_AND_RECORD.fullmatch(id or "") if self._name == "i2b2-2014" else None
        return found[1] if found else None

    def claims(self, head: Head) -> bool:
        # Below a title the reader refuses it, where it would otherwise pass for one long note.
        is_named = head.file.extension == ".xml"
        kind = _kind_of(head.text) if is_named or any(map(_START.match, head.lines[:2])) else None
        if is_named and kind is None:
            problem = "the only XML that seqlab reads is that of i2b2 2012, i2b2 2014 and MEDDOCAN"
            raise head.file.error(None, problem if head.lines else "the file is empty")
        return kind == self._name

    def select(self, files: list[Input]) -> list[Input]:
        """i2b2 2012 repeats each file's text and tags in others, such as 1.xml.txt. Foreign XML is no corpus."""
        xml = {file.path: file for file in files if file.extension == ".xml"}
        is_ours = any(_kind_of(file.head(leniently=True)) for file in itertools.islice(xml.values(), 1))
        return [file for file in files if (split_name(file.path).stem if is_ours else file.path) not in xml]

    def read(self, file: Input, options: Reading) -> Iterator[Document]:
        if (note := xml_notes.parse(file)) is None:
            return
        links = [[tag.element, tag.attributes] for tag in note.tags if "fromID" in tag.attributes]
        tags, bounds, has_empty = _marking(file, [tag for tag in note.tags if "fromID" not in tag.attributes])
        text, marks = note.text, _marks(note.text, tags, bounds)
        if note.written != text:
            other = _marks(note.written, tags, bounds)
            text, marks = min((text, marks), (note.written, other), key=lambda pair: len(misses(*pair)))
        places, wrong = placed(file, text, marks)
        report_mismatches(file, wrong, len(tags))

        labels = [tag.attributes.get("TYPE") or tag.attributes.get("type") or tag.element for tag in tags]
        spans = columns.make_spans(text, np.array(places, np.uint32), labels)
        for span, (_, element, attributes) in zip(spans, tags, strict=True):
            kept = {name: value for name, value in attributes.items() if value and name not in self._not_kept}
            if element != self._categories.usual(span.label):
                kept["category"] = element
            span.attributes = kept or None
        meta = {"i2b2": {"relations": links}} if links else None
        source = file.source(misplaced=has_empty + len(wrong))
        yield Document(text, spans, id=file.name, group=self._group(file.name), meta=meta, source=source)

    def render(self, document: Document, job: Writing) -> list[str]:
        if document.group not in (None, self._group(document.id)):
            job.losses.add(f"documents whose group {self._name} cannot hold", document)
        if NOT_IN_XML.search(document.text):
            job.losses.add("texts with control characters, which seqlab reads but other XML parsers refuse", document)
        ids = _Ids(document.spans if self._is_2012 else [])
        lines = [line for span in document.spans for line in self._elements(span, ids, document, job)]
        for element, attributes in kept_by("i2b2", document).get("relations", ()):
            if {attributes.get("fromID"), attributes.get("toID")} <= ids.own:
                lines.append(_element(element, attributes, document, job))
            else:
                job.losses.add("links left out because their spans are gone", document)
        root, text = XML_ROOTS[self._name], xml_notes.as_cdata(document.text)
        head = f'<?xml version="1.0" encoding="{job.encoding.upper()}" ?>\n<{root}>\n<TEXT>{text}</TEXT>\n<TAGS>\n'
        return [f"{head}{''.join(lines)}</TAGS>\n</{root}>\n"]

    def _elements(self, span: Span, ids: _Ids, document: Document, job: Writing) -> Iterator[str]:
        element, given = self._categories.of(span), span.attributes or {}
        if not _NAME.fullmatch(element) or element.upper() in ("TEXT", "TAGS"):
            element = self._categories.usual(span.label)
        reserved = {*self._not_kept, "fromID", "category"}
        held = {name: text for name, value in given.items() if name not in reserved and (text := str(value))}
        holds_attributes = held | {"category": element} == {"category": element} | given
        order = _ORDER_2012.get(element, ("type",)) if self._is_2012 else _ORDER_2014
        kind = {"type": "" if span.label == element else span.label} if self._is_2012 else {"TYPE": span.label}
        for piece in continuous(span, document, job, holds_attributes=holds_attributes):
            id = ids.claim(held.pop("id", None), element[0] if self._is_2012 else "P")
            quote = NOT_IN_XML.sub(" ", document.text[piece.start : piece.end])
            placing = {"id": id, "start": piece.start, "end": piece.end, "text": quote}
            yield _element(element, placing | dict.fromkeys(order, "") | kind | held, document, job)


class _Ids:
    """The ids of a document's elements. A new id is none that a span came with, so old links name no other span."""

    def __init__(self, spans: list[Span]) -> None:
        self.own = {str(span.attributes["id"]) for span in spans if span.attributes and "id" in span.attributes}
        self._counts = defaultdict[str, Iterator[int]](itertools.count)

    def claim(self, own: object, letter: str) -> object:
        return own or next(id for number in self._counts[letter] if (id := f"{letter}{number}") not in self.own)


def _element(name: str, attributes: dict[str, Any], document: Document, job: Writing) -> str:
    written = []
    for key, value in attributes.items():
        if isinstance(key, str) and _NAME.fullmatch(key):
            written.append(f'{key}="{escaped(str(value) and fitted(str(value), document, job, NOT_IN_XML))}"')
        else:
            job.losses.add("attributes left out because XML cannot hold their names", document)
    return f"<{name} {' '.join(written)} />\n"


def _kind_of(head: str) -> str | None:
    """The format that a file's start shows. i2b2 2014's scorer takes any root, so its files have several."""
    before, has_text, _ = head.partition("<TEXT>")
    named = (name for name, root in XML_ROOTS.items() if f"<{root.lower()}" in before.lower())
    return next(named, "i2b2-2014" if has_text else None)


def _marking(file: Input, tags: list[Tag]) -> tuple[list[Tag], list[tuple[int, int]], bool]:
    """The tags that mark some text, their offsets, and whether any other quotes a text."""
    kept, bounds, has_empty = [], [], False
    for tag in tags:
        try:
            start, end = int(tag.attributes["start"]), int(tag.attributes["end"])
        except (KeyError, ValueError):
            break
        if start == end:
            file.warn(tag.line, "the tag marks no text, and is left out")
            has_empty |= bool(tag.attributes.get("text", "").strip())
        else:
            kept.append(tag)
            bounds.append((start, end))
    else:
        return kept, bounds, has_empty
    raise file.error(tag.line, "a tag needs a start and an end that are whole numbers")


def _marks(text: str, tags: list[Tag], bounds: list[tuple[int, int]]) -> list[Mark]:
    """Some notes hold references, such as &apos;, as text, so a quote that differs only in those is left out."""
    marks = list[Mark]()
    for tag, (start, end) in zip(tags, bounds, strict=True):
        quote, found = tag.attributes.get("text", ""), text[start:end]
        marks.append((tag.line, ((start, end),), None if quote != found and _plain(quote) == _plain(found) else quote))
    return marks


def _plain(text: str) -> str:
    return squeezed(NOT_IN_XML.sub("", unescaped(text)))
