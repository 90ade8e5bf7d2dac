"""A normalised note as its words, for the plain twins of the rules that find identifiers."""

from __future__ import annotations

import functools
import re
import unicodedata
from typing import NamedTuple

from seqlab.deid.cues import word_lists
from seqlab.reference.sentences import Text
from seqlab.reference.unicode import char_kind, fold_case, script_of

_PLAIN_KEYS = dict(zip("ßæœþıøłđðħ", ["ss", "ae", "oe", "th", *"iolddh"], strict=True))
_UMLAUTS = {**dict.fromkeys("äöüø\u0308", "e"), "å": "a"}
_OUTSIDE = "\n" * 4

cue_lists = functools.cache(lambda: {name: set(words) for name, words in word_lists().items()})


class Word(NamedTuple):
    start: int
    end: int
    letters: str
    shape: str
    """The word's `Text.shape`, with I for any letter that is a word by itself."""
    is_glued: bool


class Note:
    """A note as a list of words. An index outside the text gives an empty word."""

    def __init__(self, text: str, *, at_humps: bool = False, writes_out_umlauts: bool = False) -> None:
        self.text, self.shape = text, Text(text).shape
        shape = "".join(
            "I" if kind == "L" and script_of(char) not in (None, "arabic") else kind
            for char, kind in zip(text, self.shape, strict=True)
        )
        rest = "(?:(?<!a)A|[aLM])*" if at_humps else "[AaLM]*"
        self.words = [
            Word(
                *found.span(),
                text[slice(*found.span())]
                if found[0][0] in "I0"
                else _plain(text[slice(*found.span())], writes_out_umlauts),
                found[0],
                at_humps and shape[max(found.start() - 1, 0) : found.start() + 1] == "aA",
            )
            for found in re.finditer(f"0+|IM*|[AaL]{rest}", shape)
        ]

    def __getitem__(self, word: int) -> Word:
        return self.words[word] if 0 <= word < len(self.words) else Word(0, 0, "", " ", False)

    def letters(self, first: int, stop: int) -> str:
        return "".join(word.letters for word in self.words[first:stop])

    def has(self, word: int, *cues: str) -> bool:
        return any(self[word].letters in cue_lists()[cue] for cue in cues)

    def looks(self, word: int, shape: str) -> bool:
        return self[word].shape.startswith(shape)

    def is_capitalised(self, word: int) -> bool:
        return self.looks(word, "Aa")

    def gap(self, word: int) -> str:
        return self.text[self[word - 1].end : self[word].start] if 0 < word < len(self.words) else _OUTSIDE

    def follows(self, word: int, signs: str = "") -> bool:
        gap = self.gap(word)
        return len(gap) <= 3 and all(char in signs or char_kind(char) in ("space", "newline") for char in gap)

    def label_of(self, word: int, signs: str = "") -> int:
        start = self[word].start
        padding = re.compile(rf"""(?:[ \n:：=()|*"'{re.escape(signs)}-]|<[AaLMI/][^<>]*>)*""")
        labels = (at for at in range(word) if start - self[at].end <= 160)
        return next((at for at in labels if padding.fullmatch(self.shape, self[at].end, start)), -1)

    def has_unit(self, word: int) -> bool:
        sign = self[word].end + self.shape.startswith(" ", self[word].end)
        return self.text.startswith(("%", "°"), sign) or (self[word + 1].start == sign and self.has(word + 1, "unit"))

    def continues_chain(self, word: int) -> bool:
        return self.looks(word, "0") and self.looks(word - 1, "0") and self.follows(word, "-.()")

    def chain(self, first: int) -> list[str]:
        """The groups of digits from this word on."""
        stop = first + 1
        while self.continues_chain(stop):
            stop += 1
        return [word.letters for word in self.words[first:stop]]


def _plain(word: str, writes_out_umlauts: bool) -> str:
    def is_accent(mark: str) -> bool:
        return "\u0300" <= mark < "\u0370"

    def plain(char: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", char))
        folded = fold_case(base if marks and all(map(is_accent, marks)) else char)
        written = "" if is_accent(char) else _PLAIN_KEYS.get(folded, folded)
        return written + _UMLAUTS.get(fold_case(char), "") * writes_out_umlauts

    return "".join(map(plain, word))
