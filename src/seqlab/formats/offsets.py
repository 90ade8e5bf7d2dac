"""Checks a span's offsets against the text that its file quotes, and corrects those that count in another way."""

from __future__ import annotations

import bisect
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from seqlab.base.printing import abridged
from seqlab.errors import DataError
from seqlab.formats.io.inputs import BOM, Input

_LINES_NAMED = 5
_LONGEST_NAMED = 100
_FEW = 2
Bounds = list[tuple[int, int]]

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_IMPOSSIBLE = 1 << 30
_NO_CR = "-no-cr"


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
    returns = _returns_in(text)
    yield from map(_without_earlier, filter(None, [bom, returns, bom and returns and bom + returns]))


def _returns_in(text: str) -> list[int]:
    return [found.start() for found in re.finditer("\r\n", text)]


def _without_earlier(places: list[int]) -> list[int]:
    return [place - earlier for earlier, place in enumerate(places)]


def shifted(start: int, end: int, skipped: list[int]) -> tuple[int, int]:
    """Offsets that count the characters which `uncounted` listed."""
    return start + bisect.bisect_right(skipped, start), end + bisect.bisect_left(skipped, end)


def report_mismatches(file: Input, lines: list[int], num_spans: int) -> None:
    """Warns of the lines whose spans do not match their quotes, as some real corpora have a few such.

    Where most are wrong, the offsets are of another text, and that is an error.
    """
    if not lines:
        return
    file.has_misplaced = True
    problem = f"{len(lines)} of the {num_spans} spans do not match the text quoted for them"
    if len(lines) > max(_FEW, num_spans / 2):
        raise file.error(lines[0], f"{problem}; was the text changed after it was annotated?")
    named = abridged(list(map(str, lines)), _LINES_NAMED)
    file.warn(lines[0], f"{problem} (lines {named}); they are kept where their offsets put them")


def recount(text: str, spans: list[Any], unit: str | None, warn: Callable[[str], None]) -> None:
    """Corrects offsets in UTF-16 units or without CRs, in place. With no `unit`, the best fit to the text wins."""
    for span in spans:
        if type(span) is dict and "\\n" in str(span.get("text")) and "\\n" not in text:  # as Label Studio quotes
            span["text"] = str(span["text"]).replace("\\n", "\n")
    if (text.isascii() or not _ASTRAL.search(text)) and "\r" not in text and text[:1] != "\ufeff":
        return
    spans[:] = map(as_object, spans)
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
    """Converts offsets that leave out the CR of each CRLF."""
    skipped = _without_earlier(_returns_in(text))
    return [shifted(*pair, skipped) for pair in bounds]


def _is_caseless(text: str, start: int, end: int) -> bool:
    """Whether a span has an edge among letters where a cut tells nothing, and so may have missed its word."""
    return any(edge.isalpha() and not _is_of_a_word(edge) for edge in (text[start], text[end - 1]))


def _is_whole(number: Any) -> bool:
    return type(number) is int or (type(number) is float and number.is_integer())  # as data frames write them


def _from_utf16(text: str, bounds: Bounds) -> Bounds:
    """Converts offsets in UTF-16 units. One between the halves of a pair becomes -1."""
    halves = [found.start() + earlier + 1 for earlier, found in enumerate(_ASTRAL.finditer(text))]
    inside = set(halves)

    def converted(offset: int) -> int:
        return -1 if offset in inside else offset - bisect.bisect_left(halves, offset)

    return [(converted(start), converted(end)) for start, end in bounds]


def _fault(text: str, start: int, end: int, quote: str | None) -> int:
    """How unlikely a span's offsets are. Annotators seldom cut a word, or take a blank with it."""
    if misfit(text, [(start, end)], quote):
        return _IMPOSSIBLE
    if quote:
        return text[start:end] != quote
    cuts = sum(0 < edge < len(text) and all(map(_is_of_a_word, text[edge - 1 : edge + 1])) for edge in (start, end))
    return cuts + text[start].isspace() + text[end - 1].isspace()


def _is_of_a_word(character: str) -> bool:
    """Whether a character is a digit or has case. Scripts with no case, such as Chinese, may join their words."""
    return character.isdecimal() or character.lower() != character.upper()


def as_object(span: Any) -> Any:
    """Turns a span that JSON gives as [start, end, label] into an object. Anything else stays as it is."""
    is_triple = isinstance(span, list) and len(span) == 3
    return dict(zip(("start", "end", "label"), span, strict=True)) if is_triple else span
