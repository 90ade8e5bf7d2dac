"""Simplifies spans for the formats that hold less: one label for each token, or no fragments."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from seqlab import schemes
from seqlab._core.text import normalize
from seqlab.document import Document, Tokens
from seqlab.document.alignment import align, count_misfits, pieces_of
from seqlab.formats.cells import on_one_line
from seqlab.formats.registry import Writing
from seqlab.spans import Span


def labelled_tokens(document: Document, job: Writing) -> Tokens:
    """The document's tokens, labelled in the job's scheme."""
    tokens = document.tokens
    if tokens is not None and (labels := document.labels) is not None:
        return tokens._replace(labels=schemes.convert(labels, tokens.sentence_ends, job.scheme))
    if tokens is None:
        tokens = _split_at_spans(document)
    alignment = align(document, tokens.bounds)
    count_misfits(document, alignment, job.losses)
    ends = tokens.sentence_ends
    if len(alignment.first):  # a sentence break would cut a span in two
        span_before = np.maximum(np.searchsorted(alignment.first, ends) - 1, 0)
        ends = ends[(ends <= alignment.first[span_before]) | (ends >= alignment.stop[span_before])]
    if job.scheme == "plain" and (alignment.stop - alignment.first > 1).any():
        job.losses.add("documents with spans of several tokens, which plain labels cut apart", document)
    labels = schemes.encode(alignment.chunks, ends, job.scheme or "bio")
    return tokens._replace(sentence_ends=ends, labels=labels)


def _split_at_spans(document: Document) -> Tokens:
    from seqlab.text.tokenizer import Tokenizer

    tokens = Tokenizer().split(document.text)
    pieces = [piece for span in document.spans for piece in pieces_of(span, document.text)]
    if not pieces or not len(tokens.bounds):
        return tokens
    edges = np.unique(np.array([(piece.start, piece.end) for piece in pieces], np.uint32))
    starts, ends = tokens.bounds.T
    holder = np.maximum(np.searchsorted(starts, edges) - 1, 0)
    cuts = edges[(starts[holder] < edges) & (edges < ends[holder])]
    new_starts, new_ends = np.union1d(starts, cuts), np.union1d(ends, cuts)
    sentence_ends: NDArray[np.intp] = np.searchsorted(new_ends, ends[tokens.sentence_ends - 1]) + 1
    return Tokens(np.column_stack((new_starts, new_ends)), sentence_ends.astype(np.uint32))


def unbroken_words(text: str, bounds: NDArray[np.uint32]) -> list[str]:
    """The tokens as they are written, but a word that runs over a line's end is closed up."""
    words = [text[start:end] for start, end in bounds.tolist()]
    return [word if on_one_line(word) == word else normalize(word).strip() for word in words]


def continuous(span: Span, document: Document, job: Writing, *, holds_attributes: bool) -> Iterable[Span]:
    """The span's pieces, for a format that has no fragments. What it loses is counted."""
    if span.fragments:
        job.losses.add("discontinuous spans, taken as their fragments", document, span)
    if not holds_attributes:
        job.losses.add("spans whose attributes the format cannot hold as they are", document, span)
    return pieces_of(span, document.text)
