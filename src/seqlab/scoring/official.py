"""The rules of the shared tasks' own scorers, with their quirks.

i2b2 2010's scorer matches greedily on positions. That of i2b2 2012 matches each side's events against the other's in
turn. In those of i2b2 2014 and MEDDOCAN, each document's tags form a set.
"""

from __future__ import annotations

import re
import string
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from seqlab.document import Document, Span
from seqlab.formats.standoff.categories import EVENTS, HIPAA_TYPES, IDENTIFIERS
from seqlab.formats.standoff.positions import Positions
from seqlab.scoring.clean import RELAXED_BY, joined
from seqlab.scoring.overlap import bounds_of, overlapping
from seqlab.scoring.units import Marked, Matcher, as_sets, by_partners

_LINE = 1000  # the scorer's own packing, in which token 1000 of a line is token 0 of the next
_WORD_CHARACTER = re.compile(r"\w", re.ASCII)
_PUNCTUATION = {*string.punctuation, "&apos;", "&amp;", "&quot;", "&gt;", "&lt;"}
SCORED_HIPAA_TYPES = HIPAA_TYPES - {"IDNUM"}  # the scorer's pattern for it ends in a stray blank
_ASCII_RUN = re.compile("[A-Za-z0-9]+")

strict_2014 = as_sets(lambda span: [(IDENTIFIERS.of(span), span.label.upper(), span.start, span.end)])
binary_2014 = as_sets(lambda span: [(span.start, span.end)])
meddocan_typed = as_sets(lambda span: [(IDENTIFIERS.of(span), span.label, span.start, span.end)])


def concepts_2010(*, exact: bool, typed: bool) -> Matcher:
    def match(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
        positions = Positions(gold.text)
        ours, theirs = (positions.of(side.spans).tolist() for side in (gold, predicted))
        wanted, offered = (
            [(_LINE * line + first, _LINE * last_line + last + 1) for line, first, last_line, last in side]
            for side in (ours, theirs)
        )
        partners: dict[int, int] = {}
        taken: set[int] = set()
        for a, candidates in enumerate(overlapping(wanted, offered)):
            for b in candidates:
                starts_inside, covers = offered[b][0] >= wanted[a][0], offered[b][1] >= wanted[a][1]
                is_placed = ours[a] == theirs[b] if exact else starts_inside or covers
                if is_placed and b not in taken and (not typed or gold.spans[a].label == predicted.spans[b].label):
                    partners[a] = b
                    taken.add(b)
                    break
        return by_partners(gold.spans, predicted.spans, partners)

    return match


def overall_inexact_2010(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
    """The 2010 scorer's overall row. Recall counts spans found with their type, and those missed under any type."""
    typed, offered = concepts_2010(exact=False, typed=True)(gold, predicted)
    untyped, _ = concepts_2010(exact=False, typed=False)(gold, predicted)
    return [mark for mark in typed if mark[1]] + [mark for mark in untyped if not mark[1]], offered


class _Match(NamedTuple):
    partner: int
    is_full: bool
    agreement: int


_NONE = _Match(-1, False, 0)


def events_2012(partial_credit: float) -> Matcher:
    def marked(ours: list[Span], theirs: list[Span]) -> Marked:
        matches = zip(ours, _one_pass(ours, theirs), strict=True)
        return [(span, 0 if match is _NONE else 1 if match.is_full else partial_credit) for span, match in matches]

    def match(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
        ours, theirs = _events(gold), _events(predicted)
        return marked(ours, theirs), marked(theirs, ours)

    return match


def type_accuracy_2012(*, over_matched: bool) -> Matcher:
    """The 2012 scorer's accuracy. Both sides are the gold events, so precision, recall and F1 all equal it."""

    def match(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
        ours, theirs = _events(gold), _events(predicted)
        marked: Marked = [
            (span, match is not _NONE and span.label.upper() == theirs[match.partner].label.upper())
            for span, match in zip(ours, _one_pass(ours, theirs), strict=True)
            if match is not _NONE or not over_matched
        ]
        return marked, marked

    return match


def _events(document: Document) -> list[Span]:
    """The document's events, without any whose id came before."""
    events: dict[str | int, Span] = {}
    for number, span in enumerate(document.spans):
        if EVENTS.of(span) == "EVENT":
            attributes = span.attributes or {}
            events.setdefault(str(attributes["id"]) if "id" in attributes else number, span)
    return list(events.values())


def _described(span: Span) -> list[str]:
    attributes = span.attributes or {}
    return [span.label.upper(), *(str(attributes.get(name, "")).upper() for name in ("modality", "polarity"))]


def _words(span: Span) -> list[str]:
    return [word for word in (span.text or "").split() if word not in _PUNCTUATION]


def _touch(a: Span, b: Span) -> bool:
    """Whether the 2012 scorer lets two overlapping spans match. One that starts earlier must share two characters."""
    return (b.start >= a.start or b.end > a.start + 1) and all(_WORD_CHARACTER.search(s.text or "") for s in (a, b))


def _one_pass(ours: list[Span], theirs: list[Span]) -> list[_Match]:
    matches = [_NONE] * len(ours)
    holders: dict[int, int] = {}
    for a, candidates in enumerate(overlapping(bounds_of(ours), bounds_of(theirs))):
        for b in (b for b in candidates if _touch(ours[a], theirs[b])):
            agreement = sum(x == y for x, y in zip(_described(ours[a]), _described(theirs[b]), strict=True))
            old, new = matches[a], _Match(b, _words(ours[a]) == _words(theirs[b]), agreement)
            if b not in holders:
                if (new.is_full, new.agreement) > (old.is_full, old.agreement):
                    holders.pop(old.partner, None)
                    matches[a], holders[b] = new, a
            elif new.is_full and not matches[holders[b]].is_full:  # this move leaves the old partner held
                matches[holders[b]] = _NONE
                matches[a], holders[b] = new, a
    return matches


def tokens_2014(*, typed: bool) -> Matcher:
    def keys(span: Span) -> Iterator[Hashable]:
        text, kind = span.text or "", typed and (IDENTIFIERS.of(span), span.label)
        for start, end in [run.span() for run in _ASCII_RUN.finditer(text)] or [(len(text), len(text))]:
            yield kind, span.start + start, span.start + end

    return as_sets(keys)


def relaxed_2014(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
    """The 2014 scorer's relaxed rule: tags that are nearly equal count as equal, on one side too."""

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
    """MEDDOCAN's merged rule: raw and joined spans both count when they match, and none inside a match is wrong."""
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
