"""The rules by which a predicted span counts as right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from seqlab.document import Document, Span
from seqlab.errors import DataError
from seqlab.schemes import Chunks, chunks_of, scheme_of, spans_of

Pairs = Sequence[tuple[Document, Document]]
Matches = tuple[list[str], list[str], list[str]]
"""The labels of one document's gold spans, of its predicted spans, and of those that are right."""


class Criterion(NamedTuple):
    name: str
    description: str
    match: Callable[[Pairs], Iterator[Matches]]


def _match_spans(gold: list[Span], predicted: list[Span]) -> Matches:
    key = attrgetter("label", "start", "end", "fragments")
    correct = Counter(map(key, gold)) & Counter(map(key, predicted))
    return [s.label for s in gold], [s.label for s in predicted], [found[0] for found in correct.elements()]


def _match_chunks(gold: Chunks, predicted: Chunks) -> Matches:
    _, in_gold, in_predicted = np.intersect1d(gold.first, predicted.first, True, return_indices=True)
    same_stop = gold.stop[in_gold] == predicted.stop[in_predicted]
    placed = zip(in_gold[same_stop].tolist(), in_predicted[same_stop].tolist(), strict=True)
    gold_labels, predicted_labels = gold.labels, predicted.labels
    correct = [gold_labels[g] for g, p in placed if gold_labels[g] == predicted_labels[p]]
    return gold_labels, predicted_labels, correct


def _spans(document: Document, strict: str | None) -> list[Span]:
    if strict is None or document.tokens is None or document.labels is None:
        return document.spans
    return spans_of(document.text, document.tokens, strict=strict)


def _match(pairs: Pairs, gold_scheme: str | None, predicted_scheme: str | None) -> Iterator[Matches]:
    for gold, predicted in pairs:
        if (
            gold.tokens is not None
            and predicted.tokens is not None
            and (gold_labels := gold.labels) is not None
            and (predicted_labels := predicted.labels) is not None
            and np.array_equal(gold.tokens.bounds, predicted.tokens.bounds)
        ):  # labels on the same tokens need no Span objects
            yield _match_chunks(
                chunks_of(gold_labels, gold.tokens.sentence_ends, strict=gold_scheme),
                chunks_of(predicted_labels, predicted.tokens.sentence_ends, strict=predicted_scheme),
            )
        else:
            yield _match_spans(_spans(gold, gold_scheme), _spans(predicted, predicted_scheme))


def _match_exactly(pairs: Pairs) -> Iterator[Matches]:
    return _match(pairs, None, None)


def _match_well_formed(pairs: Pairs) -> Iterator[Matches]:
    def scheme(documents: Iterable[Document]) -> str:
        return scheme_of(set().union(*(document.labels or () for document in documents)))

    return _match(pairs, scheme(gold for gold, _ in pairs), scheme(predicted for _, predicted in pairs))


_CRITERIA = (
    Criterion(
        "exact",
        "same start, end and label; a stray I label starts a span, as in conlleval",
        _match_exactly,
    ),
    Criterion(
        "seqeval-strict",
        "same start, end and label; only labels well formed in strict IOB2, BIOES or BILOU make a span",
        _match_well_formed,
    ),
)
CRITERIA = tuple(criterion.name for criterion in _CRITERIA)


def criterion_named(name: str) -> Criterion:
    if name not in CRITERIA:
        raise DataError(f"there is no criterion {name!r}; choose from {', '.join(CRITERIA)}")
    return _CRITERIA[CRITERIA.index(name)]
