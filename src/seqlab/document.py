"""Documents and the spans in them. Offsets are indices into the text exactly as it was given."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from seqlab.errors import DataError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Span:
    """A labelled stretch of text, the end excluded. Treat it as a value: make a new one to change it.

    A discontinuous span lists its `fragments`, and `start` and `end` enclose them all. `text` is
    `document.text[start:end]` once the span is in a document or comes from a tagger. Spans compare by place,
    label and attributes.
    """

    # The core fills these slots directly (src/cpp/python/spans.cpp).
    __slots__ = ("attributes", "confidence", "end", "fragments", "label", "start", "text")

    def __init__(
        self,
        start: int,
        end: int,
        label: str,
        *,
        fragments: Iterable[Sequence[int]] = (),
        attributes: Mapping[str, Any] | None = None,
        text: str | None = None,
        confidence: float | None = None,
    ) -> None:
        self.start = operator.index(start)
        self.end = operator.index(end)
        if not 0 <= self.start < self.end:
            raise DataError(f"the span {start}-{end} must start at 0 or later and end after its start")
        if not isinstance(label, str) or not label:
            raise DataError(f"the span {start}-{end} needs a label that is a non-empty string")
        self.label = label
        self.fragments = _checked_fragments(fragments, self.start, self.end) if fragments else ()
        self.attributes = dict(attributes) if attributes else None
        self.text = text
        self.confidence = confidence

    def replace(self, **changes: Any) -> Span:
        """A copy with the given fields changed."""
        return Span(**{name: getattr(self, name) for name in Span.__slots__} | changes)

    def to_dict(self) -> dict[str, Any]:
        """The span as JSON Lines holds it, without the fields that are not set."""
        fields: dict[str, Any] = {"start": self.start, "end": self.end, "label": self.label}
        if self.text is not None:
            fields["text"] = self.text
        if self.confidence is not None:
            fields["confidence"] = self.confidence
        if self.fragments:
            fields["fragments"] = [list(fragment) for fragment in self.fragments]
        if self.attributes:
            fields["attributes"] = dict(self.attributes)
        return fields

    def _key(self) -> tuple[int, int, str, tuple[tuple[int, int], ...]]:
        return self.start, self.end, self.label, self.fragments

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Span):
            return NotImplemented
        return self._key() == other._key() and self.attributes == other.attributes

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"Span({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


def _checked_fragments(
    fragments: Iterable[Sequence[int]], start: int, end: int
) -> tuple[tuple[int, int], ...]:
    pairs = tuple(sorted((operator.index(first), operator.index(last)) for first, last in fragments))
    if not pairs:
        return ()
    if pairs[0][0] != start or max(last for _, last in pairs) != end or any(a >= b for a, b in pairs):
        raise DataError(f"the fragments of the span {start}-{end} must be non-empty and reach both its ends")
    return pairs if len(pairs) > 1 else ()


class Tokens(NamedTuple):
    """The tokens that a document came with. Such a document is never split again."""

    bounds: NDArray[np.uint32]
    """[token, 2]: where each token starts and ends in the text."""
    sentence_ends: NDArray[np.uint32]
    """The number of tokens up to the end of each sentence."""
    columns: tuple[Sequence[str], ...] = ()
    """Further values for each token, such as its part of speech."""
    labels: Sequence[str] | None = None
    """Each token's label as it was written or predicted, such as `B-Disease`."""


class Source(NamedTuple):
    """Where a document was read from."""

    path: str
    line: int | None = None
    unmarked: bool = False
    """The document is a whole file of a format that may hold many without marking where they end."""

    def __str__(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"


class Document:
    """A text and its spans.

    `group` names the patient, or whatever else must stay on one side of a split and counts once under the
    privacy rule. `meta` carries what seqlab does not model, such as brat's relations, through a conversion.
    """

    __slots__ = ("group", "id", "meta", "source", "spans", "text", "tokens")

    def __init__(
        self,
        text: str,
        spans: Iterable[Span] = (),
        *,
        id: str | None = None,
        group: str | None = None,
        meta: Mapping[str, Any] | None = None,
        tokens: Tokens | None = None,
        source: Source | None = None,
    ) -> None:
        if not isinstance(text, str):
            raise TypeError(f"a document's text must be a str, not {type(text).__name__}")
        self.text = text
        self.id = id
        self.group = group
        self.meta = dict(meta) if meta else {}
        self.tokens = tokens
        self.source = source
        self.spans = [self._with_text(span) for span in spans]

    def _with_text(self, span: Span) -> Span:
        if not isinstance(span, Span):
            raise TypeError(f"a document's spans must be Span objects, not {type(span).__name__}")
        if span.end > len(self.text):
            raise DataError(
                f"{self.place}: the span {span.start}-{span.end} ends past the text, "
                f"which has {len(self.text)} characters"
            )
        text = self.text[span.start : span.end]
        return span if span.text == text else span.replace(text=text)

    @property
    def place(self) -> str:
        """Names the document in a message, without quoting it."""
        if self.source is not None:
            return str(self.source)
        return "a document with no id" if self.id is None else f"document {self.id!r}"

    def replace(self, **changes: Any) -> Document:
        """A copy with the given fields changed. New spans outdate the tokens' labels, which are dropped."""
        if "spans" in changes and self.tokens is not None:
            changes.setdefault("tokens", self.tokens._replace(labels=None))
        return Document(**{name: getattr(self, name) for name in Document.__slots__} | changes)

    def _key(self) -> tuple[object, ...]:
        return self.text, self.spans, self.id, self.group, self.meta

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Document):
            return NotImplemented
        return self._key() == other._key()

    def __repr__(self) -> str:
        return f"<Document id={self.id!r}: {len(self.text)} characters, {len(self.spans)} spans>"
