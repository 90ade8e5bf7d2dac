"""How batches become a file. `encode` may run on any thread or machine, and `writer` takes its results in order."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, ClassVar

from seqlab.base.file_writing import compressed
from seqlab.base.logging import logger
from seqlab.formats.tables.notes import NoteBatch

Write = Callable[[Any], object]


class Encoder:
    """An encoder gives bytes that can follow one another in a file, even where they are compressed."""

    is_appendable: ClassVar[bool] = True
    takes_columns: ClassVar[bool] = True

    def __init__(self, compression: str = "") -> None:
        self._compression = compression

    def encode(self, batch: NoteBatch, losses: Counter[str]) -> Any:
        """Encodes a batch, and counts in `losses` what the format cannot hold."""
        return compressed(self._content(batch, losses), self._compression)

    def _content(self, batch: NoteBatch, losses: Counter[str]) -> Any:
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


def log_losses(losses: Counter[str]) -> None:
    for what, count in losses.items():
        logger.warning("%s: %s", what, f"{count:,}")
