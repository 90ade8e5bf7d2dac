"""Documents and the spans in them. Offsets are indices into the text exactly as it was given."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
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


def _checked_fragments(fragments: Iterable[Sequence[int]], start: int, end: int) -> tuple[tuple[int, int], ...]:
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
    misplaced: bool = False
    """The file has annotations whose offsets miss what they mark, and the reader only warned of them."""

    def __str__(self) -> str:
        return printable(self.path if self.line is None else f"{self.path}:{self.line}")


class Document:
    """A text and its spans.

    `group` names the patient, or whatever else must stay on one side of a split and counts once under the
    privacy rule. `meta` carries what seqlab does not model, such as brat's relations, through a conversion.
    Given labelled `tokens` and no spans, the spans are those that the labels spell.
    """

    __slots__ = ("_spans", "group", "id", "meta", "source", "text", "tokens")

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
        given = [self._with_text(span) for span in spans]
        self._spans = given if given or tokens is None or tokens.labels is None else None

    @property
    def spans(self) -> list[Span]:
        if self._spans is None:  # made on demand, since a run from columns to columns needs none
            self._spans = self._spelled_spans()
        return self._spans

    @spans.setter
    def spans(self, spans: Iterable[Span]) -> None:
        self._spans = [self._with_text(span) for span in spans]

    @property
    def spans_made(self) -> Sequence[Span]:
        """The spans, unless they are still only labels: those have no attributes, fragments or confidence."""
        return self._spans or ()

    @property
    def labels(self) -> Sequence[str] | None:
        """The tokens' labels, if there are any and they still spell the spans."""
        if self.tokens is None or self.tokens.labels is None:
            return None
        return self.tokens.labels if self._spans is None or self._spans == self._spelled_spans() else None

    def _spelled_spans(self) -> list[Span]:
        from seqlab.schemes import spans_of

        return [] if self.tokens is None else spans_of(self.text, self.tokens)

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
        elif "spans" not in changes and (self._spans is not None or "tokens" in changes):
            changes["spans"] = self.spans
            if self.tokens is not None and not self.spans:  # emptied by hand: the labels must not revive them
                changes.setdefault("tokens", self.tokens._replace(labels=self.labels))
        kept = {name: getattr(self, name) for name in Document.__slots__ if name != "_spans"}
        return Document(**kept | changes)

    def with_labels(self, labels: Sequence[str]) -> Document:
        """A copy whose tokens have these labels, and whose spans are those that they spell."""
        if self.tokens is None:
            raise DataError(f"{self.place} has no tokens of its own to label")
        if len(labels) != len(self.tokens.bounds):
            raise DataError(f"{self.place} has {len(self.tokens.bounds)} tokens but {len(labels)} labels")
        return self.replace(spans=(), tokens=self.tokens._replace(labels=labels))

    def _key(self) -> tuple[object, ...]:
        return self.text, self.spans, self.id, self.group, self.meta

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Document):
            return NotImplemented
        return self._key() == other._key()

    def __repr__(self) -> str:
        return f"<Document id={self.id!r}: {len(self.text)} characters, {len(self.spans)} spans>"

    def _repr_html_(self) -> str:
        from seqlab.display import document_html

        return document_html(self)


def checked_documents(documents: Iterable[Document]) -> Iterator[Document]:
    """The same documents, lazily, with a clear error for anything else among them."""
    for document in [documents] if isinstance(documents, Document) else documents:
        if not isinstance(document, Document):
            raise TypeError(f"expected Documents, as seqlab.read gives them, not {type(document).__name__}")
        yield document


def printable(name: str) -> str:
    """A label or file name with its control characters escaped, so that it stays text on a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)
