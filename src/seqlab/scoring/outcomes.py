"""What became of each span: found, missed, a false alarm, or found with the wrong edges or type."""

from __future__ import annotations

from typing import NamedTuple

from seqlab.document import Document, Span
from seqlab.scoring.clean import identical, same_place
from seqlab.scoring.overlap import any_label, pair_off, same_label

KINDS = CORRECT, MISS, FALSE_ALARM, BOUNDARY, WRONG_TYPE = "correct", "miss", "alarm", "boundary", "type"


class Outcome(NamedTuple):
    kind: str
    gold: Span | None
    predicted: Span | None

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.gold, self.predicted) if span is not None]


def outcomes(gold: Document, predicted: Document) -> list[Outcome]:
    """Each span of either side stands in one. The correct ones are those of the criterion "exact"."""
    ours, theirs = gold.spans, predicted.spans
    partners = pair_off(ours, theirs, identical, same_place, same_label, any_label)
    found = []
    for at, span in enumerate(ours):
        if at not in partners:
            found.append(Outcome(MISS, span, None))
            continue
        other = theirs[partners[at]]
        kind = WRONG_TYPE if span.label != other.label else CORRECT if same_place(span, other) else BOUNDARY
        found.append(Outcome(kind, span, other))
    taken = set(partners.values())
    return found + [Outcome(FALSE_ALARM, None, span) for at, span in enumerate(theirs) if at not in taken]
