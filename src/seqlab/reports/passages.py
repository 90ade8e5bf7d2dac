"""The report's documents, each as HTML with a tally that the page filters by."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from seqlab.base.printing import printable
from seqlab.document import Document
from seqlab.document.display import Mark, escaped, marked
from seqlab.reports.charts import Names
from seqlab.scoring.outcomes import BOUNDARY, CORRECT, FALSE_ALARM, KINDS, MISS, WRONG_TYPE, Outcome

_LONG = 20_000  # characters; a longer document, such as a whole column file, is shown in parts
_PART = 3_000
_WORDS = {
    CORRECT: "{}",
    MISS: "missed {}",
    FALSE_ALARM: "false {}",
    BOUNDARY: "edges of {}",
    WRONG_TYPE: "{} taken for {}",
}

Passage = tuple[str, list[tuple[int, int, int, int]]]
"""HTML, and for each kind of outcome, gold type and predicted type (all by number), how many it has."""


class Passages:
    def __init__(self, names: Names) -> None:
        self._names, self._numbers = names, {label: number for number, label in enumerate(names)}

    def of(self, document: Document, number: int, found: Sequence[Outcome]) -> Iterator[Passage]:
        title = escaped(printable(f"document {number}" if document.id is None else str(document.id)))
        parts = list(_parts(document.text, found))
        for start, end, own in parts:
            where = f" <small>from character {start:,}</small>" * (len(parts) > 1)
            keys = [self._key(outcome) for outcome in own]
            marks = (mark for outcome, key in zip(own, keys, strict=True) for mark in self._marks(outcome, key))
            body = f"<h3>{title}{where}</h3><p>{marked(document.text, marks, start, end)}</p>"
            yield body, [(*key, count) for key, count in Counter(keys).items()]

    def _key(self, outcome: Outcome) -> tuple[int, int, int]:
        spans = outcome.spans
        return KINDS.index(outcome.kind), self._numbers[spans[0].label], self._numbers[spans[-1].label]

    def _marks(self, outcome: Outcome, key: tuple[int, int, int]) -> Iterator[Mark]:
        """Where a pair's edges differ, the gold span is underlined and the predicted one is filled."""
        kind, spans = outcome.kind, outcome.spans
        types = f'data-types="{key[1]}"' if key[1] == key[2] else f'data-types="{key[1]} {key[2]}"'
        first, last = (self._names[span.label] for span in (spans[0], spans[-1]))
        words = _WORDS[kind].format(first, last)
        if kind != CORRECT and outcome.predicted is not None and outcome.predicted.confidence is not None:
            words += f" {outcome.predicted.confidence:.2f}"
        sides = [("gold", outcome.gold), ("found", outcome.predicted)]
        pieces = sorted(
            (end, start, side)
            for side, span in ([("gold found", outcome.gold)] if kind == CORRECT else sides)
            if span is not None
            for start, end in span.ranges
        )
        for left, (end, start, side) in enumerate(pieces, 1 - len(pieces)):
            after = "" if left else f'<small class="{kind}" {types}>{words}</small>'
            yield Mark(start, end, f'class="{kind} {side}" {types}', after)


def _parts(text: str, found: Sequence[Outcome]) -> Iterator[tuple[int, int, Sequence[Outcome]]]:
    """Cuts a long text, at a line's end if one is near, and never inside an outcome."""
    if len(text) <= _LONG:
        yield 0, len(text), found
        return
    waiting = sorted(found, key=lambda outcome: -min(span.start for span in outcome.spans))
    start = 0
    while start < len(text):
        end = text.find("\n", start + _PART, start + 2 * _PART) + 1 or min(start + 2 * _PART, len(text))
        own = []
        while waiting and min(span.start for span in waiting[-1].spans) < end:
            own.append(waiting.pop())
            end = max(end, *(span.end for span in own[-1].spans))
        yield start, end, own
        start = end
