"""The log and progress bars of a command, all on standard error."""

from __future__ import annotations

import logging
import sys
from contextlib import AbstractContextManager

from seqlab.base.printing import escape
from seqlab.base.progress import Progress, print_above_bars, progress_bar

logger = logging.getLogger("seqlab")


class _Handler(logging.Handler):
    """Prints the log above the bars. A record marked `once` is shown once, though several corpora may be read."""

    def __init__(self) -> None:
        super().__init__()
        self.shown = set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "once", False):
            if record.getMessage() in self.shown:
                return
            self.shown.add(record.getMessage())
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print_above_bars(prefix + escape(record.getMessage(), keep=""))


_HANDLER = _Handler()


def show_messages(level: int | str) -> None:
    _HANDLER.shown.clear()
    logger.setLevel(level)
    logger.addHandler(_HANDLER)


def bars_wanted() -> bool:
    return logger.isEnabledFor(logging.INFO) and sys.stderr.isatty()


def document_bar(
    description: str, *, total: int | None = None, output: str | None = None
) -> AbstractContextManager[Progress]:
    """A bar that counts documents, unless they are themselves streaming to the screen."""
    on_screen = output == "-" and sys.stdout.isatty()
    return progress_bar(description, unit="documents", total=total, enabled=bars_wanted() and not on_screen)
