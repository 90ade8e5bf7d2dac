"""The sentence rules, as regular expressions over a text's shape. The word lists are the core's."""

from __future__ import annotations

import re

from seqlab._core.text import word_lists
from seqlab.reference.unicode import char_kind, lower

# A text's shape has these letters in place of its characters, and keeps its punctuation.
_SHAPES = {
    "space": " ",
    "newline": "\n",
    "upper": "A",
    "lower": "a",
    "letter": "L",
    "mark": "M",
    "ideograph": "I",
    "digit": "0",
}
_SURE_STOPS = "。｡！？।॥\u061f\u06d4։።፧။។"
STOP = f"[.?!…{_SURE_STOPS}]"
_BRACKET = r"[)\]}»”）」』】》]"
_LIST_NUMBER = r"\(?(0{1,2}[.)]|[aLM]\.|[AaLM]\))([ \n]|\Z)"
LIST_ITEM = rf"[•·‣▪■●○◦]|[-*#—](?!0)|{_LIST_NUMBER}"
NARROWEST_WRAP = 45
WIDEST_WRAP = 140
_SHORT_FORMS = {"connective", "title", "abbreviation", "numbered", "trailing"}
_WORD_LISTS = {role: set(words) for role, words in word_lists().items()}


class Text:
    """A text with the questions that the rules ask of it. A gap is the blanks between two tokens, if any."""

    def __init__(self, text: str) -> None:
        self.folded = lower(text)
        self.shape = "".join(_SHAPES.get(char_kind(char), char) for char in text)

    def starts(self, pattern: str, at: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self.shape, at)

    def ends(self, pattern: str, at: int) -> re.Match[str] | None:
        """The longest match that ends at `at`."""
        return re.compile(rf"(?:{pattern})\Z").search(self.shape, self.line_start(at), at)

    def line_start(self, at: int) -> int:
        return self.shape.rfind("\n", 0, at) + 1

    def word_start(self, end: int) -> int:
        return len(self.shape[:end].rstrip("AaLM"))

    def word_end(self, start: int) -> int:
        return len(self.shape) - len(self.shape[start:].lstrip("AaLM"))

    def roles(self, start: int, end: int) -> set[str]:
        return {role for role, words in _WORD_LISTS.items() if self.folded[start:end] in words}

    def ends_sentence(self, start: int, end: int, rule: str) -> bool:
        gap = self.folded[start:end]
        line_breaks = self.shape.count("\n", start, end) - gap.count("\r\n")
        if rule == "liu2017":
            return line_breaks > 0 or self.shape[start - 1] in ".?!"
        if line_breaks > 1 or "\f" in gap or "\u2029" in gap:
            return True
        ending = re.search(rf"{STOP}(?:[\"']| ?{_BRACKET}){{0,3}}\Z", self.shape[max(0, start - 7) : start])
        stop = start - len(ending[0]) if ending else None
        if rule == "cautious":
            return stop is not None and self._is_plain_end(stop) and self._stop_ends(stop, start, end)
        if stop is not None and self._stop_ends(stop, start, end):
            return True
        return line_breaks == 1 and self._line_ends(stop, start, end)

    def is_inner_stop(self, at: int) -> bool:
        sides = at - self.word_start(at), self.word_end(at + 1) - at - 1
        return self.shape[at] == "." and all(size in (1, 2) for size in sides)

    def roles_before(self, stop: int) -> set[str]:
        """The kinds of short form that the word before a full stop may be."""
        start = self.word_start(stop)
        if start == stop:
            return {"connective"} if self.folded[:stop].endswith("c/") else set()
        if start > 0 and self.is_inner_stop(start - 1):
            return self.roles(self.word_start(start - 1), stop) | {"abbreviation"}
        if stop - start == 1:
            if self.ends("[0/°']", start):
                return set()
            return {"abbreviation" if self.shape[start] == "A" else "trailing"}
        roles = self.roles(start, stop) & _SHORT_FORMS
        if "title" in roles:
            return {"connective" if self.starts("A[^A]", start) else "abbreviation"}
        return roles

    def uses_capitals(self, end: int) -> bool:
        return "Aa" in self.shape[max(self.line_start(end), end - WIDEST_WRAP) : end + 1]

    def _is_starter(self, at: int) -> bool:
        capitalised = self.starts(r"A a|Aa[AaLM]*([ \n,]|\Z)", at)
        return bool(capitalised) and "starter" in self.roles(at, self.word_end(at))

    def is_field(self, at: int) -> bool:
        found = self.starts(r"([AaLMI][AaLMI0 /\-()#&']{0,39})(?!(?<=0)[:：]0)[:：](?!/)", at)
        return found is not None and len(found[1].split()) <= 5

    def starts_item(self, at: int) -> bool:
        return bool(self.starts(LIST_ITEM, at)) or (self.is_field(at) and not self.starts("a", at))

    def _leads_on(self, stop: int) -> bool:
        """Whether the stop is that of "Dr." or of a list's number."""
        if self.shape[stop] != ".":
            return False
        if "connective" in self.roles_before(stop):
            return True
        number = self.ends("(?<![^ \n])(0{1,2}|[aLM])", stop)
        if not number or not self.starts(_LIST_NUMBER, number.start()):
            return False
        if self.ends("(?<![^\n]) {0,24}", number.start()):
            return True
        lead = self.ends("[.:] {1,24}", number.start())
        if not lead or number[0][0] != "0":
            return False
        if lead[0][0] == ":":
            return self.folded[number.start() : stop] == "1"
        return "numbered" not in self.roles(self.word_start(lead.start()), lead.start())

    def _stop_ends(self, stop: int, start: int, end: int) -> bool:
        sure = self.shape[stop] in _SURE_STOPS
        if start == end and not sure:
            glued = start == stop + 1 and self.ends("a", stop) and self._is_starter(end)
            return bool(glued) and not self.roles_before(stop)
        if self.starts(f"{STOP}|[,;:]|{_BRACKET}", end) or (start == end and self.starts("[\"']", end)):
            return False
        if sure:
            return True
        opening = self.shape[end : end + 2]
        first = end + len(opening) - len(opening.lstrip("([\"'`¿¡«“„"))
        if self.shape[stop] == "." and not self.ends(r"\.", stop):
            return self._full_stop_ends(stop, end, first)
        return not (self.starts("a", first) and self.uses_capitals(stop))

    def _is_plain_end(self, stop: int) -> bool:
        word = self.shape[self.word_start(stop) : stop][-24:]
        return self.shape[stop] in _SURE_STOPS or (len(word) >= 5 and not word.startswith("Aa"))

    def _full_stop_ends(self, stop: int, end: int, first: int) -> bool:
        roles = self.roles_before(stop)
        if self._leads_on(stop) or ("numbered" in roles and self.starts("[0a]", first)):
            return False
        if roles and self.starts(f"(?=0){_LIST_NUMBER}", end):
            return True
        if "abbreviation" in roles:
            return self._is_starter(first)
        if "trailing" in roles:
            return bool(self.starts("A", first))
        plainly_lower = self.starts("a", first) and not self.starts("a{1,24}[A0]", first)
        return not (plainly_lower and 1 <= stop - self.word_start(stop) <= 4 and self.uses_capitals(stop))

    def _line_ends(self, stop: int | None, start: int, end: int) -> bool:
        is_lower = self.shape[end] == "a"
        if self.starts_item(end):
            return True
        line = self.shape[self.line_start(start) : start]
        has_room = len(line) + 1 + min(self.word_end(end) - end, 24) < NARROWEST_WRAP
        if is_lower and self.uses_capitals(start):
            return has_room and line.endswith(":")
        if stop is None:
            if self.ends("[,(/&]|[AaLM]-", start) or "linking" in self.roles(self.word_start(start), start):
                return False
        elif self._leads_on(stop):
            return False
        if has_room or len(line) > WIDEST_WRAP or self.starts(f".{{{WIDEST_WRAP + 1}}}", end):
            return True
        if self.shape[end - 1] == " " or not (self.starts("Aa", end) or self.is_field(end)):
            return False
        first = start - len(line) + min(len(line) - len(line.lstrip(" ")), 24)
        return bool(self.starts(LIST_ITEM, first)) or self.is_field(first)
