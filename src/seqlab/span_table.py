"""The spans of a batch of texts as one table. `Span` objects, Arrow's columns and JSON are views of it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab.spans import Span


class SpanTable(NamedTuple):
    """The table has a row for each span, in order of document and start."""

    documents: NDArray[np.int64]
    """The number of each span's text in its batch."""
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    types: NDArray[np.int32]
    """The place of each span's type in `type_names`."""
    confidences: NDArray[np.float64]
    """A span with no confidence has NaN."""
    layers: NDArray[np.int32]
    """Spans may overlap only if their layers differ. The decoder's are in layer 0."""
    type_names: Sequence[str]
    attributes: Mapping[str, Sequence[str | None]] = {}
    """The further columns, by name. A span that lacks an attribute has None."""

    @classmethod
    def of(cls, spans: Sequence[Sequence[Span]], attributes: Sequence[str] = (), layer: int = 0) -> SpanTable:
        """The table of a list of spans for each text. It leaves out their fragments and their other attributes."""
        rows = [span for own in spans for span in own]
        names: dict[str, int] = {}
        return cls(
            np.repeat(np.arange(len(spans), dtype=np.int64), [len(own) for own in spans]),
            np.array([span.start for span in rows], np.int32),
            np.array([span.end for span in rows], np.int32),
            np.array([names.setdefault(span.label, len(names)) for span in rows], np.int32),
            np.array([span.confidence for span in rows], np.float64),
            np.full(len(rows), layer, np.int32),
            list(names),
            {name: [(span.attributes or {}).get(name) for span in rows] for name in attributes},
        )

    @property
    def _numbers(self) -> list[NDArray[Any]]:
        return [self.documents, self.starts, self.ends, self.types, self.confidences, self.layers]

    def spans(self, texts: Sequence[str]) -> list[list[Span]]:
        """A list of `Span` objects for each text."""
        found: list[list[Span]] = [[] for _ in texts]
        columns = (column.tolist() for column in self._numbers[:5])
        for row, (at, start, end, kind, chance) in enumerate(zip(*columns, strict=True)):
            named = {name: values[row] for name, values in self.attributes.items() if values[row] is not None}
            text, confidence = texts[at][start:end], None if math.isnan(chance) else chance
            found[at].append(
                Span(start, end, self.type_names[kind], attributes=named, text=text, confidence=confidence)
            )
        return found

    def with_attribute(self, name: str, values: Sequence[str | None]) -> SpanTable:
        """The table with one more column."""
        if len(values) != len(self.starts):
            raise ValueError(f"the attribute {name!r} has {len(values)} values for {len(self.starts)} spans")
        return self._replace(attributes={**self.attributes, name: values})

    def with_rows(self, other: SpanTable) -> SpanTable:
        """The table with the rows of another table of the same texts."""
        names = list(dict.fromkeys([*self.type_names, *other.type_names]))
        other = other._replace(types=np.array([*map(names.index, other.type_names)], np.int32)[other.types])
        columns = [np.concatenate(pair) for pair in zip(self._numbers, other._numbers, strict=True)]
        attributes = {
            name: [cell for part in (self, other) for cell in part.attributes.get(name, [None] * len(part.starts))]
            for name in {**self.attributes, **other.attributes}
        }
        return SpanTable._make([*columns, names, attributes]).ordered()

    def ordered(self) -> SpanTable:
        """The table with its rows in order of document and start."""
        order = np.lexsort((self.starts, self.documents))
        attributes = {name: [values[row] for row in order] for name, values in self.attributes.items()}
        return SpanTable._make([*(column[order] for column in self._numbers), self.type_names, attributes])

    def lies_in(self, texts: Sequence[str]) -> bool:
        """Whether each row is a span of one of these texts, with one of the table's types."""
        numbered = (self.documents, texts), (self.types, self.type_names)
        if not all(((column >= 0) & (column < len(of))).all() for column, of in numbered):
            return False
        sizes = np.array([*map(len, texts)], np.int64)[self.documents]
        return bool(((self.starts >= 0) & (self.starts < self.ends) & (self.ends <= sizes)).all())
