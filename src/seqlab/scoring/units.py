"""What a criterion makes of a corpus: on each side, the things that count and the credit that each earns."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab._core import columns
from seqlab.document import Document, Span

Pairs = Sequence[tuple[Document, Document]]
Marked = list[tuple[Span, float]]
"""Spans with their credit. A span stands once for each thing of it that counts, such as each of its tokens."""
Matcher = Callable[[Document, Document], tuple[Marked, Marked]]


class Units(NamedTuple):
    document: NDArray[np.intp]
    """The number of the pair of documents."""
    start: NDArray[np.integer[Any]]
    end: NDArray[np.integer[Any]]
    labels: list[str]
    credit: NDArray[np.float64 | np.bool_]

    @classmethod
    def of(cls, spans: Sequence[Sequence[Span]]) -> Units:
        """Each document's spans, with no credit yet."""
        flat = list(itertools.chain.from_iterable(spans))
        start, end = (np.fromiter(map(attrgetter(edge), flat), np.intp, len(flat)) for edge in ("start", "end"))
        document = np.repeat(np.arange(len(spans)), list(map(len, spans)))
        return cls(document, start, end, [span.label for span in flat], np.zeros(len(flat)))


class Matched(NamedTuple):
    """The units of both sides. The gold ones give recall, and the predicted ones precision."""

    gold: Units
    predicted: Units

    def counts(
        self, gold_bins: NDArray[np.intp], predicted_bins: NDArray[np.intp], *, size: int
    ) -> NDArray[np.float64]:
        """[bin, 4]: the arguments of a Score for the units in each bin."""
        sums = [(gold_bins, None), (predicted_bins, None)]
        credits = [(predicted_bins, self.predicted.credit), (gold_bins, self.gold.credit)]
        return np.column_stack([np.bincount(*summed, size) for summed in (*sums, *credits)]).astype(np.float64)

    def counts_by_document(self, size: int) -> NDArray[np.float64]:
        return self.counts(self.gold.document, self.predicted.document, size=size)


def numbered(names: Sequence[str], numbers: dict[str, int]) -> NDArray[np.intp]:
    """The number of each name. Names that `numbers` lacks are added to it."""
    distinct, codes = columns.number_values(names)
    return np.array([numbers.setdefault(name, len(numbers)) for name in distinct], np.intp)[codes]


def match_each(matcher: Matcher, pairs: Pairs) -> Matched:
    def joined(side: Sequence[Marked]) -> Units:
        credit = np.array([earned for marked in side for _, earned in marked], np.float64)
        return Units.of([[span for span, _ in marked] for marked in side])._replace(credit=credit)

    return Matched(*map(joined, zip(*itertools.starmap(matcher, pairs), strict=True)))


def as_sets(keys: Callable[[Span], Iterable[Hashable]]) -> Matcher:
    """A matcher that makes each side the set of its spans' keys. A key earns credit if the other side has it."""

    def match(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
        ours, theirs = ({key: span for span in side.spans for key in keys(span)} for side in (gold, predicted))
        return [(s, key in theirs) for key, s in ours.items()], [(s, key in ours) for key, s in theirs.items()]

    return match


def only(types: frozenset[str], matcher: Matcher) -> Matcher:
    """A matcher that first cuts each side down, by its own labels, to these types."""

    def kept(document: Document) -> Document:
        return Document(document.text, [span for span in document.spans if span.label.upper() in types])

    return lambda gold, predicted: matcher(kept(gold), kept(predicted))


def by_partners(gold: Sequence[Span], predicted: Sequence[Span], partners: dict[int, int]) -> tuple[Marked, Marked]:
    """Credits the paired spans. `partners` has the number of the predicted span for each matched gold one."""
    taken = set(partners.values())
    return [(s, at in partners) for at, s in enumerate(gold)], [(s, at in taken) for at, s in enumerate(predicted)]
