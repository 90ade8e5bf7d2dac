"""Text as a person reads it. Each character of the result remembers the stretch that it came from."""

from __future__ import annotations

import html
import html.entities
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from seqlab.reference.sentences import LIST_ITEM, NARROWEST_WRAP, STOP, WIDEST_WRAP, Text
from seqlab.reference.unicode import char_kind, composed, is_pictograph, lower, plain_form, script_of

Edit = tuple[int, int, str]

_ENTITY = re.compile(r"#([0-9]{1,7});|#[xX]([0-9a-fA-F]{1,7});|([A-Za-z0-9]{1,8};)")
_HL7 = re.compile(r"\\(\.br|x0d0a|x0a|x0d)\\", re.IGNORECASE)
_STROKE = "[-_=*~#—―\u2500-\u259f]"
_LONG_WORD = 15


class Normalized(NamedTuple):
    text: str
    origins: list[tuple[int, int]]

    def edited(self, edits: Iterable[Edit]) -> Normalized:
        text, origins, done = "", [], 0
        for start, end, new in edits:
            text += self.text[done:start] + new
            origins += self.origins[done:start] + [(self.origins[start][0], self.origins[end - 1][1])] * len(new)
            done = end
        return Normalized(text + self.text[done:], origins + self.origins[done:])


def normalized(text: str) -> Normalized:
    read = Normalized(text, [(at, at + 1) for at in range(len(text))])
    for step in (_characters, _ruled_lines, _wrapping):
        read = read.edited(step(read.text))
    return read


def _html_character(text: str, at: int) -> tuple[str, int]:
    char, end = text[at : at + 1], at + 1
    while char == "&" and (found := _ENTITY.match(text, end)):
        code = 0 if found[3] else int(found[1] or found[2], 10 if found[1] else 16)
        if found[3]:
            new = html.entities.html5.get(found[3], "")
        elif 128 <= code < 160:
            new = html.unescape(f"&#{code};")
        else:
            new = chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else ""
        if len(new) != 1:
            break
        char, end = new, found.end()
    return char, end


def _written_at(text: str, at: int) -> tuple[str, int]:
    if escape := _HL7.match(text, at):
        return "\r" if escape[1].lower() == "x0d" else "\n", escape.end()
    char, end = _html_character(text, at)
    if char == "<" and (tag := re.compile("[bB][rR] ?/?").match(text, end)):
        closer, after = _html_character(text, tag.end())
        if closer == ">" and (rest := re.compile("\r?\n?").match(text, after)):
            return "\n", rest.end()
    return char, end


def _characters(text: str) -> Iterator[Edit]:
    at, before = 0, "\n"
    while at < len(text):
        char, end = _written_at(text, at)
        after = _written_at(text, end)[0]
        shows = bool(after) and (
            (char == "\xad" and char_kind(after) == "newline")
            or (char == "\u200d" and is_pictograph(after))
            or (char == "\u200b" and {script_of(before), script_of(after)} - {None, "hangul", "arabic"})
        )
        yield at, end, char if shows else plain_form(char)
        at, before = end, char


def _ruled_lines(text: str) -> Iterator[Edit]:
    shape = Text(text).shape
    for line in re.finditer(".+", shape):
        if re.fullmatch(f"({_STROKE}|[ +|.:])*", line[0]) and len(re.findall(_STROKE, line[0])) >= 3:
            yield *line.span(), " "
            continue
        for run in re.compile(rf"({_STROKE}|\.)\1\1+").finditer(shape, *line.span()):
            stands_alone = not (shape[max(run.start() - 1, 0) : run.start()] + shape[run.end() :][:1]).strip(" \n")
            if len(run[0]) >= 6 or run[1] == "_" or (stands_alone and run[1] != "."):
                yield *run.span(), " - " if run[1] == "_" else " "


class _LineEnd:
    """The white space from `start` to `end` that has a line break, and text on both sides."""

    def __init__(self, given: str, text: Text, start: int, end: int) -> None:
        self.given, self.text, self.start, self.end = given, text, start, end
        self.width = start - text.line_start(start)
        self.first = start - len(text.shape[start - self.width : start].lstrip(" "))
        gap = given[start:end]
        self.breaks = 3 if re.search("[\f\u2029]", gap) else text.shape.count("\n", start, end) - gap.count("\r\n")
        self.next_word = end, min(text.word_end(end), end + 24)
        self.hyphen, self.goes_on = "", False

    def word_before(self, end: int) -> tuple[int, int]:
        return max(self.text.word_start(end), end - 24), end

    def find_hyphen(self) -> str:
        text, start, end = self.text, self.start, self.end
        if self.given[start] == "\xad" and text.ends("[AaLM]", start) and text.starts("[AaLM]", end):
            return "divides"
        if not (text.ends("[AaLM0]-", start) and text.starts("[AaLM0]", end)) or text.starts(LIST_ITEM, end):
            return ""
        if (
            self.first
            and re.fullmatch("A[AaLM]{0,23}-", text.shape[self.first : start])
            and text.starts(" ", self.next_word[1])
        ):
            return ""
        if self._divides_word():
            return "divides"
        starts_anew = text.starts("A", end) and (
            text.is_field(end) or (text.ends("[^a]-", start) and text.starts("Aa", end))
        )
        return "" if starts_anew or self.given[slice(*self.next_word)] == "and" else "real"

    def _divides_word(self) -> bool:
        text, halves = self.text, (self.word_before(self.start - 1), self.next_word)
        first, second = (self.given[slice(*half)] for half in halves)
        ends_in_capital, in_capitals = text.ends("A-", self.start), text.starts("A", self.end)
        if not first or not second or (in_capitals and (not ends_in_capital or text.starts("Aa", self.end))):
            return False
        words = _words_of(self.given, text)
        if _folded(first + second) in words:
            return True
        if f"{_folded(first)}-{_folded(second)}" in words or 1 in (len(first), len(second)):
            return False
        if ends_in_capital and not in_capitals:
            return False
        before, after = (text.roles(*half) for half in halves)
        if in_capitals and self.width < 30:
            return "prefix" in before and len(first) > 2 and "compound end" not in after
        if "prefix" in before:
            return True
        if "compound end" in after or ("compound start" in before and "suffix" not in after):
            return False
        return min(len(first), len(second)) < 4 or _folded(second) not in words

    def is_open(self) -> bool:
        return not self.text.ends(f"{STOP}|:", self.start) and not self.text.starts_item(self.end)

    def plainly_goes_on(self) -> bool:
        text, (last, _) = self.text, self.word_before(self.start)
        ends_on_link = self.start - last > 1 and text.ends(" ", last) and "linking" in text.roles(last, self.start)
        in_lower_case = text.starts("a", self.end) and (
            text.uses_capitals(self.start) or "linking" in text.roles(*self.next_word)
        )
        return (
            self.width <= WIDEST_WRAP
            and self.is_open()
            and bool(self.hyphen == "divides" or ends_on_link or in_lower_case)
        )

    def is_full(self, width: int) -> bool:
        return self.width + 1 + len(re.split("[ \n]", self.text.shape[self.end :])[0]) > width

    def is_wrapped(self, width: int) -> bool:
        fits = not self.text.starts_item(self.end) and self.width <= width + _LONG_WORD and self.is_full(width)
        return self.goes_on or (fits and not (self.text.starts_item(self.first) and self.text.starts("Aa", self.end)))


def _folded(word: str) -> str:
    return lower(composed(word))


def _words_of(given: str, text: Text) -> set[str]:
    """The words, and the pairs that a hyphen joins, but not the halves around a hyphen at a line's end."""
    runs = list(re.finditer("[AaLM]+", text.shape))
    words = set()
    for before, run in zip([None, *runs], runs, strict=False):
        word = _folded(given[slice(*run.span())])
        if before and given[before.end() : run.start()] == "-":
            words.add(f"{_folded(given[slice(*before.span())])}-{word}")
        if not any(text.starts(r"-([ \n]|\Z)", end.end()) for end in (before, run) if end):
            words.add(word)
    return words


def _wrapping_width(lines: list[_LineEnd], breaks: int) -> int:
    widths = sorted(line.width for line in lines if line.breaks == breaks and line.goes_on)
    width = widths[-1 - len(widths) // 10] if widths else 0
    if width < (15 if len(widths) > 1 else NARROWEST_WRAP):
        return 0
    full = [bool(line.hyphen) or line.is_full(width) for line in lines if line.breaks == breaks and line.is_open()]
    wider = [line.width > width + _LONG_WORD for line in lines]
    return width if 5 * sum(wider) <= len(wider) and 3 * sum(full) >= 2 * len(full) else 0


def _wrapping(given: str) -> Iterator[Edit]:
    text = Text(given)
    gaps = re.finditer("(?<=[^ \n]) *\n[ \n]*(?=[^ \n])", text.shape)
    lines = [_LineEnd(given, text, *gap.span()) for gap in gaps]
    counts = [line.breaks for line in lines]
    spacing = 2 if counts.count(2) > 2 * counts.count(1) else 1
    for line in (line for line in lines if line.breaks <= spacing):
        line.hyphen = line.find_hyphen()
        line.goes_on = line.plainly_goes_on()
    width = _wrapping_width(lines, spacing)
    if spacing == 1 and width >= NARROWEST_WRAP and not any(line.hyphen == "divides" for line in lines):
        width = 0
    for line in lines:
        is_spacing = width and line.breaks == spacing
        if line.hyphen and (is_spacing or line.breaks == 1):
            yield line.start - (line.hyphen == "divides" and given[line.start - 1] == "-"), line.end, ""
        elif is_spacing and line.is_wrapped(width):
            yield line.start, line.end, " "
        elif is_spacing and spacing == 2:
            yield line.start, line.end, "\n"
