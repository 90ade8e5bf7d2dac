"""Tags a column of UTF-8, with no Python object for a note or a span."""

from __future__ import annotations

from typing import TYPE_CHECKING

from seqlab.formats.tables.notes import Spans, Strings

if TYPE_CHECKING:
    from seqlab.tagger import Tagger


def tag_strings(tagger: Tagger, texts: Strings, threads: int, confidence: bool) -> Spans:
    rows, starts, ends, types, quotes, confidences = tagger._core.engine().tag_strings(texts, threads, confidence)
    return Spans(rows, starts, ends, types, Strings(*quotes), confidences, tagger.types)
