"""Keeps the models that cross-validation trains from repeating every message."""

from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Iterator


class _Muffler(logging.Filter, threading.local):
    is_on = False

    def filter(self, record: logging.LogRecord) -> bool:
        return not self.is_on


_MUFFLER = _Muffler()


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Drops this thread's messages. The training on all the data gives each of them once."""
    logging.getLogger("seqlab").addFilter(_MUFFLER)
    was_on, _MUFFLER.is_on = _MUFFLER.is_on, True
    try:
        yield
    finally:
        _MUFFLER.is_on = was_on
