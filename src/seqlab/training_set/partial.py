"""Partly labelled data: the tokens whose labels are unknown, and what that leaves open beside them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab import schemes
from seqlab._core import columns
from seqlab.base.logging import logger
from seqlab.document import Document
from seqlab.document.alignment import pieces_of
from seqlab.schemes import OUTSIDE
from seqlab.text.tokenizer import Tokenizer
from seqlab.training_set.corpus import Corpus, gather

UNKNOWN = ""
"""Stands for an unknown label. No real label is empty."""

Flags = NDArray[np.bool_]


def gather_partly_labelled(documents: Sequence[Document], tokenizer: Tokenizer, unknown_label: str | None) -> Corpus:
    """The corpus of the known spans, with `unknown` set. A known span inside an unknown one stays known."""
    if unknown_label is None and not any(document.partly_labelled for document in documents):
        return gather(documents, tokenizer)
    known, ranges, start = [], [np.zeros((0, 2), np.int64)], 0
    for document in documents:
        rest, hidden = _without_unknown(document, unknown_label)
        known.append(rest)
        ranges.append((np.array([[0, len(document.text)]]) if document.partly_labelled else hidden) + start)
        start += len(document.text) + 1
    corpus = gather(known, tokenizer)

    (starts, ends), bounds = np.concatenate(ranges).T, corpus.given_bounds
    first, stop = np.searchsorted(bounds[:, 1], starts, side="right"), np.searchsorted(bounds[:, 0], ends)
    size = corpus.num_tokens
    unknown = _covered(first, stop, size) & ~_covered(corpus.chunks.first, corpus.chunks.stop, size)
    if not unknown.any():
        if unknown_label is not None:
            logger.warning("No token has the unknown label %r", unknown_label)
        return corpus
    logger.info("The labels of %s of %s tokens are unknown", f"{unknown.sum():,}", f"{size:,}")

    sizes = corpus.document_sizes.tolist()
    written = [label for doc, count in zip(known, sizes, strict=True) for label in doc.labels or [""] * count]
    return corpus._replace(unknown=unknown, written=written if any(written) else ())


def _without_unknown(document: Document, unknown_label: str | None) -> tuple[Document, NDArray[np.int64]]:
    """The document with O for what is unknown, and those places as [range, 2] in characters."""
    if document.tokens is not None and (labels := document.labels) is not None:
        names, codes = columns.number_values(labels)
        hidden = [unknown_label in (name, schemes.parse(name).type) for name in names]
        names = [OUTSIDE if is_hidden else name for name, is_hidden in zip(names, hidden, strict=True)]
        places = document.tokens.bounds[np.array(hidden, np.bool_)[codes]]
        return document.with_labels(columns.take(names, codes)), places.astype(np.int64)
    ranges = [
        (piece.start, piece.end)
        for span in document.spans
        if span.label == unknown_label
        for piece in pieces_of(span, document.text)
    ]
    rest = document.replace(spans=[span for span in document.spans if span.label != unknown_label])
    return rest, np.array(ranges, np.int64).reshape(-1, 2)


def _covered(first: NDArray[np.integer], stop: NDArray[np.integer], size: int) -> Flags:
    steps = np.bincount(first, minlength=size + 1) - np.bincount(stop, minlength=size + 1)
    return np.cumsum(steps[:size]) > 0


def spelled(corpus: Corpus, scheme: str) -> list[str]:
    """Each token's label in `scheme`, or UNKNOWN where it is unknown.

    An annotated span has certain edges. One that token labels spell may run on into unknown tokens: in
    `? I-X` it began earlier, and in `B-X ?` it may or may not have ended, which BIOES cannot leave open.
    """
    labels = schemes.encode(corpus.chunks, corpus.tokens.sentence_ends, scheme)
    if corpus.unknown is None:
        return labels
    if corpus.written and scheme != "plain":
        _reopen_borders(labels, corpus, corpus.unknown, scheme)
    return hide(labels, corpus.unknown)


def hide(labels: Sequence[str], unknown: Flags) -> list[str]:
    return [UNKNOWN if hidden else label for label, hidden in zip(labels, unknown.tolist(), strict=True)]


def _reopen_borders(labels: list[str], corpus: Corpus, unknown: Flags, scheme: str) -> None:
    names, codes = columns.number_values(corpus.written)
    prefixes = np.array([label.prefix for label in schemes.parse_all(names)])[codes]
    # Both are indexed by the gap before a token. No span crosses the gap between two sentences.
    after_unknown, before_unknown = np.append(False, unknown), np.append(unknown, False)
    after_unknown[corpus.tokens.sentence_ends] = before_unknown[corpus.tokens.sentence_ends] = False
    first, stop, types = corpus.chunks

    opens_inside = np.isin(prefixes[first], list("IMEL"))
    elsewhere = opens_inside[~after_unknown[first]]
    is_iob1 = 2 * elsewhere.sum() > len(elsewhere)  # there I opens a span as well as continuing one
    for span in np.flatnonzero(opens_inside & after_unknown[first]).tolist():
        prefix = "E" if scheme == "bioes" and stop[span] - first[span] == 1 else "I"
        labels[first[span]] = UNKNOWN if is_iob1 else str(schemes.Label(prefix, types[span]))
    if scheme == "bioes":
        for end in stop[np.isin(prefixes[stop - 1], list("BIM")) & before_unknown[stop]].tolist():
            labels[end - 1] = UNKNOWN
