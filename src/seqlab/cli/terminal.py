"""Keeps users' text from acting on a terminal."""

from __future__ import annotations

import codecs
import io
import os
import sys
from typing import TYPE_CHECKING

from seqlab.base.printing import escape

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def colours_wanted() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def write_styled(text: str) -> None:
    """Writes our own colour codes past the escaping. Users' text among them must be escaped already."""
    sys.stdout.flush()
    print(text, end="", file=sys.__stdout__, flush=True)


class _EscapingOutput(io.RawIOBase):
    """Takes the UTF-8 that a corpus writer produces, and shows it as text."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._terminal = sys.stdout

    def write(self, data: ReadableBuffer) -> int:
        chunk = bytes(data)
        self._terminal.write(escape(self._decoder.decode(chunk)))
        self._terminal.flush()
        return len(chunk)

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._terminal.fileno()


def protect_standard_output() -> None:
    """On a terminal, escapes whatever any command prints. Pipes and files get the bytes unchanged."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stdout.isatty():
        escaping = io.BufferedWriter(_EscapingOutput())
        sys.stdout = io.TextIOWrapper(escaping, "utf-8", "backslashreplace", line_buffering=True)
