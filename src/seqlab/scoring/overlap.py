"""Finds which spans of two sides overlap, pairs them off, and says what became of each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from seqlab.document import Document, Span

Bounds = Sequence[tuple[int, int]]
Fits = Callable[[Span, Span], bool]
KINDS = CORRECT, MISS, FALSE_ALARM, BOUNDARY, WRONG_TYPE = "correct", "miss", "alarm", "boundary", "type"


def bounds_of(spans: Sequence[Span]) -> Bounds:
    return [(span.start, span.end) for span in spans]


def overlapping(ours: Bounds, theirs: Bounds) -> list[list[int]]:
    """For each of our spans, the numbers of their spans that overlap it, in order. One sweep finds them all."""
    sides = (ours, theirs)
    found: list[list[int]] = [[] for _ in ours]
    begun: list[list[int]] = [[], []]
    for start, side, number in sorted((start, s, n) for s in (0, 1) for n, (start, _) in enumerate(sides[s])):
        others = begun[1 - side] = [other for other in begun[1 - side] if sides[1 - side][other][1] > start]
        if side == 0:
            found[number] += others
        else:
            for other in others:
                found[other].append(number)
        begun[side].append(number)
    return [sorted(numbers) for numbers in found]


def pair_off(gold: Sequence[Span], predicted: Sequence[Span], *rounds: Fits) -> dict[int, int]:
    """Maps gold spans to overlapping predicted ones, by number. A later round pairs what is left.

    The span that ends first chooses first, and takes the partner that ends first. That makes as many pairs as there
    can be, if `fits` asks for equal labels, equal edges or edges within some distance.
    """
    pairs = sorted(
        (*sorted((gold[ours].end, predicted[theirs].end)), ours, theirs)
        for ours, numbers in enumerate(overlapping(bounds_of(gold), bounds_of(predicted)))
        for theirs in numbers
    )
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for fits in rounds:
        for _, _, ours, theirs in pairs:
            if ours not in partners and theirs not in taken and fits(gold[ours], predicted[theirs]):
                partners[ours] = theirs
                taken.add(theirs)
    return partners


def same_label(a: Span, b: Span) -> bool:
    return a.label == b.label


def any_label(a: Span, b: Span) -> bool:
    return True


def same_place(a: Span, b: Span) -> bool:
    return (a.start, a.end, a.fragments) == (b.start, b.end, b.fragments)


def identical(a: Span, b: Span) -> bool:
    return a.label == b.label and same_place(a, b)


class SpanOutcome(NamedTuple):
    kind: str
    gold: Span | None
    predicted: Span | None

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.gold, self.predicted) if span is not None]


def outcomes(gold: Document, predicted: Document) -> list[SpanOutcome]:
    """The outcomes of all spans of both sides. The correct ones are those of the criterion "exact"."""
    ours, theirs = gold.spans, predicted.spans
    partners = pair_off(ours, theirs, identical, same_place, same_label, any_label)
    found = []
    for at, span in enumerate(ours):
        if at not in partners:
            found.append(SpanOutcome(MISS, span, None))
            continue
        other = theirs[partners[at]]
        kind = WRONG_TYPE if span.label != other.label else CORRECT if same_place(span, other) else BOUNDARY
        found.append(SpanOutcome(kind, span, other))
    taken = set(partners.values())
    return found + [SpanOutcome(FALSE_ALARM, None, span) for at, span in enumerate(theirs) if at not in taken]
