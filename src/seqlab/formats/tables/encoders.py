"""How batches become a file. `encode` may run on any thread or machine, and `writer` takes its results in order."""

from __future__ import annotations

import contextlib
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, ClassVar

from seqlab.base.file_writing import compressed
from seqlab.formats.tables.notes import Batch

Write = Callable[[Any], object]


class Encoder:
    """Gives bytes that can follow one another in a file, even where they are compressed."""

    is_appendable: ClassVar[bool] = True
    takes_columns: ClassVar[bool] = True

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


def log_losses(losses: Counter[str]) -> None:
    for what, count in losses.items():
        logging.getLogger("seqlab").warning("%s: %s", what, f"{count:,}")
