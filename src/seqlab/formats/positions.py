"""i2b2 2010's positions: a line, counted from 1, and a token in it, counted from 0."""

from __future__ import annotations

import bisect
import itertools
import re

from seqlab.document import Span

Position = tuple[int, int]

_TOKEN = re.compile(r"[^\s\ufeff]\S*")
_TOKEN_OR_GAP = re.compile(r"(?:^\ufeff?|(?<= ))([^ \r]*)")
_LONE_RETURN = re.compile(r"\r(?!\n)")


class Positions:
    """A run of blanks parts two tokens. With `count_gaps`, each further blank is an empty token."""

    def __init__(self, text: str, *, count_gaps: bool = False) -> None:
        self.lines = (_LONE_RETURN.sub("\n", text) if "\r" in text else text).split("\n")
        self.starts = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]
        self._count_gaps = count_gaps
        self._tokens: dict[int, list[tuple[int, int]]] = {}

    def tokens(self, line: int) -> list[tuple[int, int]]:
        """Their bounds within the line."""
        if line not in self._tokens:
            pattern, group = (_TOKEN_OR_GAP, 1) if self._count_gaps else (_TOKEN, 0)
            self._tokens[line] = [found.span(group) for found in pattern.finditer(self.lines[line - 1])]
        return self._tokens[line]

    def offsets(self, first: Position, last: Position) -> tuple[int, int] | None:
        """From the start of one token to the end of another, if the text has both."""
        if not all(1 <= line <= len(self.lines) and token < len(self.tokens(line)) for line, token in (first, last)):
            return None
        start = self.starts[first[0] - 1] + self.tokens(first[0])[first[1]][0]
        return start, self.starts[last[0] - 1] + self.tokens(last[0])[last[1]][1]

    def of(self, span: Span) -> tuple[Position, Position] | None:
        """The first and the last token that the span touches, if it touches any."""
        text = span.text or ""
        start, end = span.end - len(text.lstrip().lstrip("\ufeff").lstrip()), span.start + len(text.rstrip())
        return (self._position(start), self._position(end - 1)) if start < end else None

    def _position(self, offset: int) -> Position:
        line = bisect.bisect_right(self.starts, offset)
        return line, max(bisect.bisect_left(self.tokens(line), (offset - self.starts[line - 1] + 1,)) - 1, 0)
