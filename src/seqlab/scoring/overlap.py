"""Finds which spans of two sides overlap, and pairs them off."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from seqlab.document import Span

Bounds = Sequence[tuple[int, int]]
Fits = Callable[[Span, Span], bool]


def bounds_of(spans: Sequence[Span]) -> Bounds:
    return [(span.start, span.end) for span in spans]


def overlapping(ours: Bounds, theirs: Bounds) -> list[list[int]]:
    """For each of ours, the numbers of theirs that overlap it, in order. One sweep finds them all."""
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
    """For gold spans, the number of an overlapping predicted one each. A later round pairs what is left.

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
