"""Counts what could not be kept as it was, and logs it once for a corpus, by place and never by text."""

from __future__ import annotations

from collections import Counter

from seqlab.base.logging import logger
from seqlab.document import Document, Span

_PLACES_SHOWN = 3


class Losses:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}

    def add(self, what: str, document: Document, span: Span | None = None) -> None:
        """Counts one loss. `what` is a plural noun phrase that says what was lost, and how."""
        self.add_place(what, document.place if span is None else f"{document.place} at {span.start}-{span.end}")

    def add_place(self, what: str, place: str) -> None:
        self._counts[what] += 1
        logger.debug("%s: %s", what, place)
        if self._counts[what] <= _PLACES_SHOWN:
            self._places.setdefault(what, []).append(place)

    def log(self) -> None:
        for what, count in self._counts.items():
            more = f" and {count - _PLACES_SHOWN:,} more" if count > _PLACES_SHOWN else ""
            logger.warning("%s: %s (%s%s)", what, f"{count:,}", "; ".join(self._places[what]), more)
