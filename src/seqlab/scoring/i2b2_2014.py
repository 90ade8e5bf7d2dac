"""The rules of the scorers of i2b2 2014 and MEDDOCAN, in which each document's tags form a set."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

from seqlab.document import Document, Span
from seqlab.formats.categories import HIPAA_TYPES, IDENTIFIERS
from seqlab.scoring.clean import RELAXED_BY, joined
from seqlab.scoring.overlap import overlapping
from seqlab.scoring.units import Marked, Matcher, as_sets

SCORED_HIPAA_TYPES = HIPAA_TYPES - {"IDNUM"}  # the scorer's pattern for it ends in a stray blank
_ASCII_RUN = re.compile("[A-Za-z0-9]+")

strict = as_sets(lambda span: [(IDENTIFIERS.of(span), span.label.upper(), span.start, span.end)])
binary = as_sets(lambda span: [(span.start, span.end)])
meddocan_typed = as_sets(lambda span: [(IDENTIFIERS.of(span), span.label, span.start, span.end)])


def tokens(*, typed: bool) -> Matcher:
    def keys(span: Span) -> Iterator[Hashable]:
        text, kind = span.text or "", typed and (IDENTIFIERS.of(span), span.label)
        for start, end in [run.span() for run in _ASCII_RUN.finditer(text)] or [(len(text), len(text))]:
            yield kind, span.start + start, span.start + end

    return as_sets(keys)


def relaxed(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
    """Tags that are nearly equal count as equal, on one side too."""

    def has_near(span: Span, others: list[Span]) -> bool:
        return any(abs(span.end - other.end) <= RELAXED_BY for other in others)

    def by_start(document: Document) -> dict[Hashable, list[Span]]:
        kept = defaultdict[Hashable, list[Span]](list)
        for span in document.spans:
            if not has_near(span, alike := kept[IDENTIFIERS.of(span), span.label.upper(), span.start]):
                alike.append(span)
        return kept

    def marked(ours: dict[Hashable, list[Span]], theirs: dict[Hashable, list[Span]]) -> Marked:
        return [(span, has_near(span, theirs.get(key, []))) for key, spans in ours.items() for span in spans]

    ours, theirs = by_start(gold), by_start(predicted)
    return marked(ours, theirs), marked(theirs, ours)


def meddocan_merged(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
    """Raw spans and joined ones both count when they match, and nothing inside a match is an error."""
    raw, runs = (
        [{(span.start, span.end): span for span in spans_of(side)} for side in (gold, predicted)]
        for spans_of in (lambda side: side.spans, lambda side: joined(side, keep_longer_end=False))
    )
    hits = sorted((raw[0].keys() & raw[1].keys()) | (runs[0].keys() & runs[1].keys()))

    def marked(side: int) -> Marked:
        found: Marked = [(raw[side].get(place) or runs[side][place], 1) for place in hits]
        for span, near in zip(raw[side].values(), overlapping(list(raw[side]), hits), strict=True):
            if not any(hits[at][0] <= span.start and span.end <= hits[at][1] for at in near):
                found.append((span, 0))
        return found

    return marked(0), marked(1)
