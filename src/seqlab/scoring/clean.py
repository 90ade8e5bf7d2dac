"""The papers' criteria as their summaries state them, free of any scorer's quirks."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator

from seqlab.document import Document, Span
from seqlab.scoring.overlap import Fits, any_label, pair_off, same_label, same_place
from seqlab.scoring.units import Marked, Matcher, as_sets, by_partners

RELAXED_BY = 2
LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")


def one_to_one(fits: Fits) -> Matcher:
    def match(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
        return by_partners(gold.spans, predicted.spans, pair_off(gold.spans, predicted.spans, fits))

    return match


def nearly_identical(a: Span, b: Span) -> bool:
    return a.label == b.label and a.start == b.start and abs(a.end - b.end) <= RELAXED_BY


def type_accuracy(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
    ours, theirs = gold.spans, predicted.spans
    pairs = [(ours[a], theirs[b]) for a, b in pair_off(ours, theirs, same_label, any_label).items()]
    return [(a, a.label == b.label) for a, b in pairs], [(b, a.label == b.label) for a, b in pairs]


def tokens(*, typed: bool) -> Matcher:
    def keys(span: Span) -> Iterator[Hashable]:
        for start, end in span.ranges:
            for run in LETTERS_AND_DIGITS.finditer(span.text or "", start - span.start, end - span.start):
                yield typed and span.label, span.start + run.start(), span.start + run.end()

    return as_sets(keys)


def joined(document: Document, *, keep_longer_end: bool = True) -> list[Span]:
    """The spans, with neighbours joined where no letter or digit parts them. A join has its first span's label."""
    runs: list[Span] = []
    for span in sorted(document.spans, key=lambda span: (span.start, span.end)):
        if not runs or LETTERS_AND_DIGITS.search(document.text, runs[-1].end, span.start):
            runs.append(Span(span.start, span.end, span.label))
        else:
            runs[-1].end = max(runs[-1].end, span.end) if keep_longer_end else span.end
    return runs


def merged(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
    ours, theirs = joined(gold), joined(predicted)
    return by_partners(ours, theirs, pair_off(ours, theirs, same_place))
