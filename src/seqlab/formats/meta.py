"""The entries of `Document.meta` in which a format keeps what seqlab does not model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from seqlab.document import Document
from seqlab.errors import DataError


def is_list_of(values: Any, kind: type) -> bool:
    return isinstance(values, list) and all(type(value) is kind for value in values)


def _are_places(spans: Any) -> bool:
    return isinstance(spans, dict) and all(
        id.split() == [id] and isinstance(place, list) and list(map(type, place)) == [int, int, str]
        for id, place in spans.items()
    )


def _is_link(link: Any) -> bool:
    is_pair = isinstance(link, list) and list(map(type, link)) == [str, dict]
    return is_pair and link[0].isidentifier() and is_list_of(list(link[1].values()), str)


_SHAPES: dict[str, dict[str, Callable[[Any], bool]]] = {
    "brat": {
        "spans": _are_places,
        "lines": lambda lines: is_list_of(lines, str) and all(s.strip() and "\n" not in s for s in lines),
    },
    "pubtator": {
        "title_end": lambda offset: type(offset) is int and offset >= 0,
        "relations": lambda rows: isinstance(rows, list) and all(is_list_of(row, str) for row in rows),
    },
    "i2b2": {"relations": lambda links: isinstance(links, list) and all(map(_is_link, links))},
    "conllu": {
        "lines": lambda lines: isinstance(lines, str),
        "field": lambda field: isinstance(field, str),
        "plain": lambda plain: isinstance(plain, bool),
    },
}


def kept_by(format: str, document: Document) -> dict[str, Any]:
    """The format's entry, or an empty one. It is checked, since it may have been edited as JSON."""
    entry = document.meta.get(format, {})
    shape = _SHAPES[format]
    if not isinstance(entry, dict) or not all(key in shape and shape[key](entry[key]) for key in entry):
        raise DataError(f'{document.place}: meta["{format}"] is not as the {format} reader makes it')
    return entry


def loses_meta(format: str, document: Document) -> bool:
    """Whether a format that holds only its own entry would lose more than another file's layout."""
    for key in document.meta:
        if key not in (*_SHAPES, "words"):
            return True
        if key not in (format, "words") and any(kept_by(key, document).get(part) for part in ("lines", "relations")):
            return True
    return False
