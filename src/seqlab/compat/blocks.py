"""Hands another tool's data file to one of the core's readers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from seqlab.base.file_reading import read_blocks
from seqlab.base.paths import input_name
from seqlab.document import Source
from seqlab.errors import DataError


@contextlib.contextmanager
def data_blocks(path: str) -> Iterator[Iterator[bytes]]:
    """Yields the file's blocks, and puts its name into an error that names a line."""
    with contextlib.closing(read_blocks(path)) as blocks:
        try:
            yield blocks
        except DataError as error:
            if not str(error).startswith("line "):
                raise
            raise DataError(f"{Source(input_name(path))}:{str(error).removeprefix('line ')}") from None
