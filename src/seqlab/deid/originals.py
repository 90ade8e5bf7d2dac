"""The map back to the originals, in a file that only its owner can read."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator

from seqlab.deid.redactor import Redacted
from seqlab.files import StrPath, replacing


@contextlib.contextmanager
def writing_map(path: StrPath) -> Iterator[Callable[[Redacted], object]]:
    """Yields a function that adds a document's line. The file is written whole or not at all."""
    with replacing(path, private=True) as stream:
        yield lambda result: stream.write(json.dumps(result.originals).encode() + b"\n")
