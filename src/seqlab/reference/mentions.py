"""The other mentions of a hidden value. Each is its first word, the word after its last, and a verdict."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from seqlab.deid.kinds import CODE, DATE, NAME, NOTHING, WHOLE
from seqlab.deid.months import MONTH_NUMBERS
from seqlab.reference.mention_context import OTHER_WORD, SURE, UNCLEAR, Phrase, is_measured, judge
from seqlab.reference.note import Note, cue_lists
from seqlab.reference.unicode import script_of

Mention = tuple[int, int, int]

_COMPACT_DATE = re.compile("([0-9]{8})(?:[0-9]{2}){0,3}")


def mentions(text: str, value: str, repeat: int) -> list[Mention]:
    """Both texts are normalised."""
    if repeat == NOTHING or not (own := Note(value)).words:
        return []
    note = Note(text, at_humps=True)
    phrases = [*_phrases(own, repeat), *_phrases(Note(value, writes_out_umlauts=True), repeat)]
    found = [*_of_phrases(note, phrases), *_of_phrases(Note(text, at_humps=True, writes_out_umlauts=True), phrases)]
    if repeat == CODE:
        found += _of_numbers(note, own)
    if repeat == DATE:
        keys = {key for first in range(len(own.words)) for key, _ in date_keys(own, first, is_date=True)}
        for first in range(len(note.words)):
            if note.looks(first, "0") or note.looks(first + 1, "0"):
                dates = date_keys(note, first, is_date=False)
                found += [(first, stop, UNCLEAR if key[2] is None else SURE) for key, stop in dates if key in keys]
    return [mention for mention in found if mention[2] != OTHER_WORD]


def _phrases(value: Note, repeat: int) -> Iterator[Phrase]:
    size, letters = len(value.words), value.letters(0, len(value.words))
    shortest = 2 if value.looks(0, "I") else 5 if letters.isdigit() and repeat == WHOLE else 3
    if len(letters) >= shortest and (size > 1 or repeat != NAME):
        separator = value.gap(1)[0] if letters.isdigit() and size > 1 else ""
        yield Phrase(letters, size, repeat, is_lower=value.looks(0, "a"), separator=separator)
    yield from (Phrase(word.letters, 1, repeat) for word in value.words if word.shape.startswith("00000"))
    for at in range(size if repeat == NAME else 0):
        if value.looks(at, "I") and not (value.looks(at - 1, "I") and not value.gap(at)):
            yield from _parts_of_run(value, at)
        elif value[at].shape[0] in "AaL":
            yield from _parts_from_word(value, at)


def _tells_name(value: Note, at: int) -> bool:
    may_be_first = at == 0 and (not value.has(at, "title") or value.has(at, "ordinary"))
    return not value.has(at, "particle") or (value.is_capitalised(at) and (may_be_first or at + 1 == len(value.words)))


def _parts_from_word(value: Note, at: int) -> Iterator[Phrase]:
    word, size = Phrase(value[at].letters, 1, NAME, is_lower=value.looks(at, "a")), len(value.words)
    if _tells_name(value, at):
        yield word
    if script_of(word.letters[0]) == "arabic":
        yield from (word._replace(letters=prefix + word.letters, is_guess=True) for prefix in "وبلف")
    for stop in itertools.takewhile(lambda stop: not value.looks(stop - 1, "0"), range(at + 2, min(at + 3, size) + 1)):
        if len(value[stop - 1].letters) > 1:
            yield word._replace(letters=value.letters(at, stop))
    telling = {
        n for n in range(size) if len(value[n].letters) > 1 and _tells_name(value, n) and not value.looks(n, "0")
    }
    for other in telling - {at} if at in telling and size <= 5 else ():
        yield word._replace(letters=word.letters + value[other].letters, num_words=2, is_pair=True)


def _parts_of_run(value: Note, first: int) -> Iterator[Phrase]:
    stop = first + 1
    while value.looks(stop, "I") and not value.gap(stop):
        stop += 1
    yield Phrase(value.letters(first, stop), stop - first, NAME)
    if script_of(value[first].letters[0]) in (None, "hangul") and stop - first <= 4:
        if stop - first > 2:
            yield Phrase(value.letters(stop - 2, stop), 2, NAME, is_guess=True)
        for honorific in cue_lists()["honorific"]:
            yield Phrase(value[first].letters + honorific, 1 + len(honorific), NAME, is_guess=True, has_honorific=True)


def _of_phrases(note: Note, phrases: list[Phrase]) -> Iterator[Mention]:
    for first, stop in itertools.combinations(range(len(note.words) + 1), 2):
        letters = note.letters(first, stop)
        count = 1 + sum(not word.is_glued for word in note.words[first + 1 : stop])
        has_prefix = stop == first + 2 and len(note[first].letters) == 1 and note.gap(first + 1) == "'"
        for phrase, words in itertools.product(phrases, {count, 1 if has_prefix else count}):
            if letters == phrase.letters and len(letters) > 1 and (len(letters) >= 7 or words == phrase.num_words):
                yield first, first + 1 if phrase.has_honorific else stop, judge(note, first, stop, words, phrase)


def _of_numbers(note: Note, value: Note) -> Iterator[Mention]:
    starts = [at for at in range(len(value.words)) if value.looks(at, "0") and not value.continues_chain(at)]
    written = ["".join(value.chain(at)) for at in starts]
    for number in (digits.lstrip("0") for digits in written if len(digits) >= 5 and 4 <= len(digits.lstrip("0")) <= 24):
        for first in (first for first in range(len(note.words)) if note.looks(first, "0")):
            for size, run in enumerate(itertools.accumulate(note.chain(first)), 1):
                digits = run.lstrip("0")
                is_alike = number.endswith(digits) or (digits.endswith(number) and len(digits) <= len(number) + 3)
                if is_alike and len(run) <= 24 and digits[-7:] == number[-7:] and (size == 1 or len(digits) >= 7):
                    yield first, first + size, judge(note, first, first + size, 1, Phrase("", 1, CODE))


def date_keys(note: Note, first: int, *, is_date: bool) -> Iterator[tuple[tuple[int, int, int | None], int]]:
    """The lower and the higher of the day and the month, with the year's last two digits or None; and the stop."""
    for a, b, year, last in _readings(note, first, is_date):
        if 1 <= min(a, b) <= 12 and max(a, b) <= 31:
            yield (min(a, b), max(a, b), None if year is None else year % 100), last + 1
            if _COMPACT_DATE.fullmatch(note[first].letters):
                return


def _readings(note: Note, first: int, is_date: bool) -> Iterator[tuple[int, int, int | None, int]]:
    def is_year(letters: str) -> bool:
        return bool(re.fullmatch("(1[89]|2[01])[0-9]{2}", letters))

    if compact := _COMPACT_DATE.fullmatch(note[first].letters):
        digits = compact[1]
        for year, rest in ((digits[:4], digits[4:]), (digits[4:], digits[:4])):
            if is_year(year):
                yield int(rest[:2]), int(rest[2:]), int(year), first
        return
    places: list[int] = []
    for at in range(first, first + 7):
        is_field = note.looks(at, "0") or note[at].letters in MONTH_NUMBERS
        if len(places) == 3 or not (
            is_field if at == first else note.follows(at, "/-.,'") and (is_field or note.has(at, "in_date"))
        ):
            break
        places += [at] * is_field
    fields = [note[at].letters for at in places]
    if len(fields) < 2:
        return
    starts_with_year = len(fields) == 3 and is_year(fields[0]) and not note.gap(first + 1).startswith(",")
    starts_with_year = starts_with_year and (is_date or not _closes_something(note, first))
    year, pair = (fields[0], places[1:]) if starts_with_year else ("".join(fields[2:]), places[:2])
    if any(note.looks(at, "000") for at in pair):
        return
    a, b = (MONTH_NUMBERS.get(note[at].letters) or int(note[at].letters) for at in pair)
    names = [at for at in pair if not note.looks(at, "0")]
    is_punctuated = "".join(fields).isdigit() and note.gap(first + 1) == note.gap(first + 2) in list("/-.")
    if (is_year(year) or re.fullmatch("[0-9]{2}", year)) and (len(names) == 1 or is_punctuated or is_date):
        yield a, b, int(year), places[2]
    is_plain = (
        len(names) == 1
        and not note.has_unit(pair[1])
        and not (note.looks(names[0], "a") and len(note[names[0]].letters) == 3)
    )
    if is_date or is_plain or (pair == [first, first + 1] and not names and _may_be_bare_date(note, first)):
        yield a, b, None, pair[1]


def _closes_something(note: Note, year: int) -> bool:
    ends_date = note.looks(year - 1, "0") and note.gap(year) in list("/-.")
    return bool(re.search(r"[\n\r]|\A\..", note.gap(year + 1))) or (ends_date and note.follows(year + 1))


def _may_be_bare_date(note: Note, first: int) -> bool:
    sign = note.gap(first + 1)
    is_joined = any(
        note.looks(at - 1, "0") and note.looks(at, "0") and note.gap(at) in (sign, ".") for at in (first, first + 2)
    )
    if sign not in list("/-.") or is_joined:
        return False
    if note.has(first - 1, "before_date") and note.follows(first):
        return sign == "/" or not note.has_unit(first + 1)
    may_be_score = note.has(first + 1, "top_score") and int(note[first].letters) <= int(note[first + 1].letters)
    return sign == "/" and not note.has_unit(first + 1) and not (may_be_score and is_measured(note, first, first + 2))
