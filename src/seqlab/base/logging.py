"""The package's logger, and a way to silence it on one thread."""

from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Iterator

logger = logging.getLogger("seqlab")


class _Silencer(logging.Filter, threading.local):
    is_on = False

    def filter(self, record: logging.LogRecord) -> bool:
        return not self.is_on


_SILENCER = _Silencer()


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Drops this thread's messages, so that the models of a cross-validation do not repeat each of them."""
    logger.addFilter(_SILENCER)
    was_on, _SILENCER.is_on = _SILENCER.is_on, True
    try:
        yield
    finally:
        _SILENCER.is_on = was_on
