"""Files cut into chunks that can be parsed apart, on any thread or machine."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from seqlab.formats.inputs import Input
from seqlab.formats.tables.notes import Batch, Bytes

CHUNK_BYTES = 1 << 19
LONGEST_ROW = 1 << 28

Position = tuple[int, ...]
"""Where reading can start again. It holds only counts, and () is the start."""

Found = TypeVar("Found", bound=tuple[Any, ...])


class Chunk(Protocol):
    def load(self) -> Batch: ...


class Step(NamedTuple):
    chunk: Chunk
    size: int
    """About how many bytes it holds."""
    position: Position
    """What follows it."""
    stored: int
    """How many bytes of the input, as it is stored, have been passed."""


class Window:
    """Moves over a file as UTF-8. Except in a pipe, its cuts depend only on the offset from which each starts."""

    def __init__(self, file: Input, offset: int, line: int, size: int) -> None:
        self.offset = offset
        self.line = line
        """Its user keeps this up to date."""
        self._file, self._size = file, size
        self._held = np.zeros(0, np.uint8)
        self._has_ended = False
        if codecs.lookup(file.encoding).name == "utf-8":
            self._blocks = file.byte_blocks(size, offset)
        else:
            self._blocks = _transcoded(file, offset)

    def cuts(self, find: Callable[[Bytes, bool], Found]) -> Iterator[tuple[Bytes, Found]]:
        """`find` gets a block and whether it is the last. The first thing it gives is the size of its whole rows."""
        wanted, has_unseen = self._size, False
        while True:
            if not (has_unseen and self._file.is_pipe):
                self._fill(wanted)
            block, is_last = self._held[:wanted], self._has_ended and len(self._held) <= wanted
            if not len(block):
                return
            found, has_unseen = find(block, is_last), len(self._held) > wanted
            if found[0]:
                self.offset, self._held, wanted = self.offset + found[0], self._held[found[0] :], self._size
                yield block[: found[0]], found
            elif len(block) == wanted:
                if wanted >= LONGEST_ROW:
                    raise self._file.error(
                        self.line,
                        f"the row is past the limit of {LONGEST_ROW >> 20} MB, or a quote is left open",
                    )
                wanted, has_unseen = min(2 * wanted, LONGEST_ROW), False

    def _fill(self, wanted: int) -> None:
        pieces, size = [self._held], len(self._held)
        while size <= wanted and not self._has_ended:
            block = next(self._blocks, None)
            self._has_ended = block is None
            pieces.append(np.frombuffer(block or b"", np.uint8))
            size += len(pieces[-1])
            if self._file.is_pipe and wanted == self._size:  # what has come need not wait for what has not
                break
        if len(pieces) > 1:
            self._held = np.concatenate(pieces)


def _transcoded(file: Input, start: int) -> Iterator[bytes]:
    for text in file.blocks():
        block = text.encode(errors="surrogatepass")
        yield block[start:]
        start = max(0, start - len(block))
