"""Corrects offsets that a browser counted: in UTF-16 units, of which an emoji has two, or without CRs."""

from __future__ import annotations

import bisect
import re
from collections.abc import Callable
from typing import Any

from seqlab.errors import DataError
from seqlab.formats.quotes import misfit, returns_in, shifted, uncounted, without_earlier

Bounds = list[tuple[int, int]]

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_IMPOSSIBLE = 1 << 30
_NO_CR = "-no-cr"


def recount(text: str, spans: list[Any], unit: str | None, warn: Callable[[str], None]) -> None:
    """Changes the spans of JSON Lines in place. With no `unit`, the reading that fits the text best is taken."""
    for span in spans:
        if type(span) is dict and "\\n" in str(span.get("text")) and "\\n" not in text:  # as Label Studio quotes
            span["text"] = str(span["text"]).replace("\\n", "\n")
    if (text.isascii() or not _ASTRAL.search(text)) and "\r" not in text and text[:1] != "\ufeff":
        return
    spans[:] = [dict(zip(("start", "end", "label"), s, strict=True)) if _is_triple(s) else s for s in spans]
    if not all(type(span) is dict and _is_whole(span.get("start")) and _is_whole(span.get("end")) for span in spans):
        return  # the reader says what is wrong with them
    given = [(int(span["start"]), int(span["end"])) for span in spans]
    quotes = [span["text"] if isinstance(span.get("text"), str) else None for span in spans]
    if unit is not None and unit.endswith(_NO_CR):
        without = given if unit.startswith("characters") else _from_utf16(text.replace("\r\n", "\n"), given)
        return _place(spans, _with_returns(text, without))
    readings = {"characters": given, "utf-16": _from_utf16(text, given)}
    candidates = [bounds for name, bounds in readings.items() if unit in (None, name)]

    def faults_of(bounds: Bounds) -> int:
        return sum(_fault(text, *pair, quote) for pair, quote in zip(bounds, quotes, strict=True))

    if any(quotes) or (unit != "characters" and all(map(faults_of, candidates))):
        skips = list(uncounted(text))[1:]
        moved = [[shifted(*pair, skipped) for pair in bounds] for skipped in skips for bounds in candidates]
        # With no quote to tell that CRs were not counted, every span must then lie on the edges of words.
        candidates += [bounds for bounds in moved if any(quotes) or not faults_of(bounds)]
    faults = list(map(faults_of, candidates))
    best, *others = (bounds for bounds, count in zip(candidates, faults, strict=True) if count == min(faults))
    if unit is None and min(faults) < _IMPOSSIBLE and not any(quotes) and any(other != best for other in others):
        raise DataError(
            "the text has an emoji or the like, after which its offsets may count characters or UTF-16 units; "
            "say which (offsets=, --offsets)"
        )
    if unit is None and not any(quotes) and best in readings.values():
        other = _with_returns(text, best)
        doubtful = [old for old, new in zip(best, other, strict=True) if old != new]
        if (
            doubtful
            and faults_of(other) <= min(faults) < _IMPOSSIBLE
            and all(_is_caseless(text, *pair) for pair in doubtful)
        ):
            raise DataError(
                "the text has CRLF line ends, and no blanks between words to tell whether its offsets count the CRs; "
                "say characters if they do, and characters-no-cr if not (offsets=, --offsets)"
            )
    if not any(quotes) and best not in readings.values():
        warn("offsets fit the words only if the BOM or the CRs are not counted, and are moved, here and elsewhere")
    return _place(spans, best)


def _place(spans: list[Any], bounds: Bounds) -> None:
    for span, (start, end) in zip(spans, bounds, strict=True):
        span["start"], span["end"] = start, end


def _with_returns(text: str, bounds: Bounds) -> Bounds:
    """From offsets that leave out the CR of each CRLF."""
    skipped = without_earlier(returns_in(text))
    return [shifted(*pair, skipped) for pair in bounds]


def _is_caseless(text: str, start: int, end: int) -> bool:
    """Whether it begins or ends among letters where a cut tells nothing, and so may as well have missed its word."""
    return any(edge.isalpha() and not _is_of_a_word(edge) for edge in (text[start], text[end - 1]))


def _is_whole(number: Any) -> bool:
    return type(number) is int or (type(number) is float and number.is_integer())  # as data frames write them


def _is_triple(span: Any) -> bool:
    return isinstance(span, list) and len(span) == 3


def _from_utf16(text: str, bounds: Bounds) -> Bounds:
    """An offset between the halves of a pair becomes -1."""
    halves = [found.start() + earlier + 1 for earlier, found in enumerate(_ASTRAL.finditer(text))]
    inside = set(halves)

    def converted(offset: int) -> int:
        return -1 if offset in inside else offset - bisect.bisect_left(halves, offset)

    return [(converted(start), converted(end)) for start, end in bounds]


def _fault(text: str, start: int, end: int, quote: str | None) -> int:
    """Annotators seldom cut a word, or take a blank with it."""
    if misfit(text, [(start, end)], quote):
        return _IMPOSSIBLE
    if quote:
        return text[start:end] != quote
    cuts = sum(0 < edge < len(text) and all(map(_is_of_a_word, text[edge - 1 : edge + 1])) for edge in (start, end))
    return cuts + text[start].isspace() + text[end - 1].isspace()


def _is_of_a_word(character: str) -> bool:
    """Scripts with no letter case, such as Chinese, may put no blank between words, so a cut there tells nothing."""
    return character.isdecimal() or character.lower() != character.upper()
