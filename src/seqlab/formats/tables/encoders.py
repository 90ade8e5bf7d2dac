"""How batches become a file. `encode` may run on any thread or machine, and `writer` takes its results in order."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, ClassVar

from seqlab._core import tables as _tables
from seqlab.base.files import compressed
from seqlab.document import Document
from seqlab.formats import jsonl
from seqlab.formats.registry import Writing
from seqlab.formats.tables.notes import Batch, Notes, Spans, Strings

Write = Callable[[Any], object]


class Encoder:
    """Gives bytes that can follow one another in a file, even where they are compressed."""

    is_appendable: ClassVar[bool] = True

    def __init__(self, compression: str = "") -> None:
        self._compression = compression

    def encode(self, batch: Batch, losses: Counter[str]) -> Any:
        """Counts what the format cannot hold in `losses`."""
        return compressed(self._content(batch, losses), self._compression)

    def _content(self, batch: Batch, losses: Counter[str]) -> Any:
        raise NotImplementedError

    def _header(self) -> Any:
        return b""

    @contextlib.contextmanager
    def writer(self, stream: IO[bytes], *, is_begun: bool = False) -> Iterator[Write]:
        if not is_begun:
            stream.write(compressed(self._header(), self._compression))
        yield stream.write

    def join(self, paths: Sequence[str], stream: IO[bytes]) -> None:
        """Makes one file of several, for a format that is not appendable."""
        raise NotImplementedError


class JsonLines(Encoder):
    def _content(self, batch: Batch, losses: Counter[str]) -> Any:
        notes = batch.notes
        if isinstance(notes, list) and all(map(_is_plain, notes)):
            with contextlib.suppress(UnicodeEncodeError):
                notes = Notes.of(notes, Spans.of(notes))
        if isinstance(notes, Notes):
            further = Strings.of(_as_members(batch)) if batch.kept else notes.further
            spans = notes.spans or Spans.of([])
            columns = (notes.ids, notes.has_id, notes.groups, notes.texts, further)
            return _tables.write_json_lines(columns, spans[:-1], Strings.of(spans.type_names))
        job = Writing(None, "utf-8")
        return "".join(jsonl.render(document, job)[0] for document in batch.documents_with_kept()).encode()


class Documents(Encoder):
    """For the formats that only `seqlab.write` can write."""

    def encode(self, batch: Batch, losses: Counter[str]) -> Any:
        return batch.documents_with_kept()


def _is_plain(document: Document) -> bool:
    """Whether columns hold all of it."""
    if document.meta or document.tokens is not None or document.group == "":
        return False
    return not any(span.fragments or span.attributes or span.confidence is not None for span in document.spans)


def _as_members(batch: Batch) -> list[str]:
    return [", " + jsonl.dumps(row)[1:-1] for row in batch.kept_values()]
