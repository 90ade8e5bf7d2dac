"""The rules of i2b2 2010's scorer, which matches greedily on positions."""

from __future__ import annotations

from seqlab.document import Document
from seqlab.formats.positions import Positions
from seqlab.scoring.overlap import overlapping
from seqlab.scoring.units import Marked, Matcher, by_partners

_LINE = 1000  # the scorer's own packing, in which token 1000 of a line is token 0 of the next


def concepts(*, exact: bool, typed: bool) -> Matcher:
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


def overall_inexact(gold: Document, predicted: Document) -> tuple[Marked, Marked]:
    """Recall counts the spans found with their type, but only those missed whatever the type."""
    typed, offered = concepts(exact=False, typed=True)(gold, predicted)
    untyped, _ = concepts(exact=False, typed=False)(gold, predicted)
    return [mark for mark in typed if mark[1]] + [mark for mark in untyped if not mark[1]], offered
