"""Checks a span's offsets against the text that its file quotes for it."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator, Sequence

from seqlab.formats.inputs import BOM, Input

_LINES_NAMED = 5
_LONGEST_NAMED = 100
_FEW = 2


def misfit(text: str, fragments: Sequence[Sequence[int]], quote: str | None) -> str | None:
    """What is wrong with the offsets, if anything. White space does not count, as formats rewrite it."""
    if any(not 0 <= start < end for start, end in fragments):
        problem = "must start at 0 or later and end after their start"
    elif any(end > len(text) for _, end in fragments):
        problem = f"end past the text, which has {len(text)} characters"
    elif quote and squeezed(quote) not in ("", squeezed("".join(text[a:b] for a, b in fragments))):
        problem = "do not match the text quoted for them; they must count characters from 0, the end excluded"
    else:
        return None
    named = ";".join(f"{start}-{end}" for start, end in fragments)
    return f"the offsets {named[:_LONGEST_NAMED]}{'...' * (len(named) > _LONGEST_NAMED)} {problem}"


def squeezed(text: str) -> str:
    return "".join(text.split())


def uncounted(text: str) -> Iterator[list[int]]:
    """The characters that offsets may leave out, each as the offset of what follows it: none, as in brat
    itself, then the BOM, the CRs, and both."""
    yield []
    bom = [0] if text.startswith(BOM) else []
    returns = returns_in(text)
    yield from map(without_earlier, filter(None, [bom, returns, bom and returns and bom + returns]))


def returns_in(text: str) -> list[int]:
    return [found.start() for found in re.finditer("\r\n", text)]


def without_earlier(places: list[int]) -> list[int]:
    return [place - earlier for earlier, place in enumerate(places)]


def shifted(start: int, end: int, skipped: list[int]) -> tuple[int, int]:
    """Offsets that count the characters which `uncounted` listed."""
    return start + bisect.bisect_right(skipped, start), end + bisect.bisect_left(skipped, end)


class Mismatches:
    """The lines whose spans do not match their quotes, in a format whose real corpora have a few such."""

    def __init__(self, file: Input) -> None:
        self._file, self._lines = file, list[int]()

    def add(self, line: int) -> None:
        self._lines.append(line)
        self._file.has_misplaced = True

    def report(self, num_spans: int) -> None:
        """Where most are wrong, the offsets are of another text, and that is an error."""
        if not (lines := self._lines):
            return
        problem = f"{len(lines)} of the {num_spans} spans do not match the text quoted for them"
        if len(lines) > max(_FEW, num_spans / 2):
            raise self._file.error(lines[0], f"{problem}; was the text changed after it was annotated?")
        named = ", ".join(map(str, lines[:_LINES_NAMED])) + ", ..." * (len(lines) > _LINES_NAMED)
        self._file.warn(lines[0], f"{problem} (lines {named}); they are kept where their offsets put them")
