"""The rules of i2b2 2012's scorer of events, which matches each side against the other in turn."""

from __future__ import annotations

import re
import string
from typing import NamedTuple

from seqlab.document import Document, Span
from seqlab.formats.categories import EVENTS
from seqlab.scoring.overlap import bounds_of, overlapping
from seqlab.scoring.units import Marked, Matcher

_WORD_CHARACTER = re.compile(r"\w", re.ASCII)
_PUNCTUATION = {*string.punctuation, "&apos;", "&amp;", "&quot;", "&gt;", "&lt;"}


class _Match(NamedTuple):
    partner: int
    is_full: bool
    agreement: int


_NONE = _Match(-1, False, 0)


def span_scores(partial_credit: float) -> Matcher:
    def marked(ours: list[Span], theirs: list[Span]) -> Marked:
        matches = zip(ours, _one_pass(ours, theirs), strict=True)
        return [(span, 0 if match is _NONE else 1 if match.is_full else partial_credit) for span, match in matches]

    def match(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
        ours, theirs = _events(gold), _events(predicted)
        return marked(ours, theirs), marked(theirs, ours)

    return match


def type_accuracy(*, over_matched: bool) -> Matcher:
    """Both sides are the gold events, so that precision, recall and F1 are all the accuracy."""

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
    """An event whose id came before is dropped."""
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
    """Of spans that overlap. One that starts earlier must share two characters."""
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
