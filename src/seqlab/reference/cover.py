"""Which characters of a note are hidden."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from seqlab.reference.unicode import char_kind, fold_case

Stretch = tuple[int, int, str]
NOTHING, WHOLE, EACH_WORD = range(3)

_LETTERS = ("upper", "lower", "letter")
_INVISIBLE = "\xad\u200b\u200c\u200d\u2060"


class Word(NamedTuple):
    start: int
    end: int
    letters: str


def words_of(text: str, at_humps: bool = False) -> list[Word]:
    """Runs of letters, runs of digits and ideographs, without letter case and accents."""
    words, at = [], 0
    while at < len(text):
        start, kind = at, char_kind(text[at])
        at += 1
        while (
            at < len(text)
            and not (at_humps and _is_hump(text, at))
            and (
                char_kind(text[at]) == kind == "digit"
                or (kind in _LETTERS and (char_kind(text[at]) in (*_LETTERS, "mark") or text[at] in _INVISIBLE))
            )
        ):
            at += 1
        if kind in (*_LETTERS, "digit", "ideograph"):
            words.append(Word(start, at, "".join(map(_plain, text[start:at]))))
    return words


def _is_hump(text: str, at: int) -> bool:
    return at > 0 and (char_kind(text[at - 1]), char_kind(text[at])) == ("lower", "upper")


def _plain(char: str) -> str:
    def is_accent(mark: str) -> bool:
        return "\u0300" <= mark < "\u0370"

    base, *marks = list(unicodedata.normalize("NFD", char))
    if is_accent(char) or char in _INVISIBLE:
        return ""
    folded = fold_case(base if marks and all(map(is_accent, marks)) else char)
    return {"ß": "ss", "ı": "i"}.get(folded, folded)


def mentions(text: str, value: str, repeat: int, particles: Collection[str]) -> list[list[Word]]:
    """The runs of words that repeat a value, or a telling word of it."""
    own = words_of(value) if repeat != NOTHING else []
    size = sum(len(word.letters) for word in own)
    is_telling = size > 2 or (len(own) == 2 and char_kind(own[0].letters) == "ideograph")
    # Each phrase, and whether it counts in lower case too.
    wanted = [(own, True)] if is_telling and (len(own) > 1 or repeat == WHOLE) else []
    for word in own:
        is_lower = value[word.start].islower()
        if len(word.letters) < 5 if word.letters.isdigit() else repeat != EACH_WORD:
            continue
        if word.letters not in particles:
            wanted.append(([word], len(word.letters) > 2 or is_lower))
        elif word == own[-1] and not is_lower and value[word.end - 1].islower():
            wanted.append(([word], False))

    words, found = words_of(text, at_humps=True), []
    for run in (words[first:stop] for first in range(len(words)) for stop in range(first + 1, len(words) + 1)):
        letters = "".join(word.letters for word in run)
        count = 1 + sum(not _is_hump(text, word.start) for word in run[1:])
        for phrase, in_any_case in wanted:
            fits = len(letters) >= 7 or (count == len(phrase) and len(letters) >= 2)
            is_same = letters == "".join(word.letters for word in phrase)
            if fits and is_same and (in_any_case or not text[run[0].start].islower()):
                found.append(run)
    return found


def hidden_characters(
    text: str,
    spans: Sequence[Stretch],
    doubts: Sequence[Stretch],
    repeats: Mapping[str, int],
    particles: Collection[str],
) -> set[int]:
    """All but white space, which is also hidden between neighbouring words of one type."""
    sure = {at for start, end, _ in spans for at in range(start, end)}
    runs = [
        run
        for start, end, label in spans
        for run in mentions(text, text[start:end], repeats[label], particles)
        if not all(sure >= {*range(word.start, word.end)} for word in run)
    ]
    for start, end, label in doubts:
        if repeats[label] == EACH_WORD:
            runs += mentions(text, text[start:end], EACH_WORD, particles)
    stretches = [*((run[0].start, run[-1].end) for run in runs), *((start, end) for start, end, _ in doubts)]
    hidden = sure.union(*(range(start, end) for start, end in stretches))
    return {at for at in hidden if char_kind(text[at]) not in ("space", "newline")}
