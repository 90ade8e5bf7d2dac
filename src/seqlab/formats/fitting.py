"""Fits a document's names, texts and spans into a format that holds less, and counts what had to change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab import schemes
from seqlab._core import columns
from seqlab._core.text import normalize
from seqlab.document import Document, Tokens
from seqlab.document.alignment import align, count_misfits, pieces_of
from seqlab.formats.registry import Writing
from seqlab.spans import Span

# A tab, and all that some reader takes for the end of a line.
BREAKS = "\t\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_BREAK = re.compile(f"[{BREAKS}]")
NOT_IN_A_CELL = re.compile(f"[{BREAKS}]|^ | $")
NOT_IN_A_WORD = re.compile(r"\s")


def on_one_line(text: str) -> str:
    """The text with a blank for each tab and line break, so that its offsets stay."""
    return _BREAK.sub(" ", text)


def fitted(name: str, document: Document, job: Writing, unfit: re.Pattern[str] = NOT_IN_A_CELL) -> str:
    fit = unfit.sub("_", name) or "_"
    if fit != name:
        job.losses.add("names with characters that the format cannot hold, written with _ for them", document)
    return fit


def fitted_column(
    column: Sequence[str], document: Document, job: Writing, unfit: re.Pattern[str] = NOT_IN_A_CELL
) -> Sequence[str]:
    distinct, codes = columns.number_values(column)
    fit = [fitted(name, document, job, unfit) for name in distinct]
    return column if fit == distinct else columns.take(fit, codes)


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
