"""The other mentions of a hidden value. Each is its first word, the word after its last, and a verdict."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from seqlab.deid.dates import MONTH_NUMBERS
from seqlab.deid.kinds import CODE, DATE, NAME, NOTHING, WHOLE
from seqlab.reference.note import Note, cue_lists
from seqlab.reference.unicode import script_of

Mention = tuple[int, int, int]

_COMPACT_DATE = re.compile("([0-9]{8})(?:[0-9]{2}){0,3}")
OTHER_WORD, UNCLEAR, SURE = range(3)


class Phrase(NamedTuple):
    """Letters to look for in a note, with the fields of Phrase in src/cpp/deid/mention_context.hpp."""

    letters: str
    num_words: int
    repeat: int
    separator: str = ""
    is_lower: bool = False
    is_pair: bool = False
    is_guess: bool = False
    has_honorific: bool = False


def mentions(text: str, value: str, repeat: int) -> list[Mention]:
    """The mentions of `value` in `text`. Both must be normalised."""
    if repeat == NOTHING or not (own := Note(value)).words:
        return []
    note = Note(text, at_humps=True)
    phrases = [*_phrases(own, repeat), *_phrases(Note(value, writes_out_umlauts=True), repeat)]
    found = [
        *_of_phrases(note, phrases),
        *_of_phrases(Note(text, at_humps=True, writes_out_umlauts=True), phrases),
    ]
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
                yield first, first + 1 if phrase.has_honorific else stop, _judge(note, first, stop, words, phrase)


def _of_numbers(note: Note, value: Note) -> Iterator[Mention]:
    starts = [at for at in range(len(value.words)) if value.looks(at, "0") and not value.continues_chain(at)]
    written = ["".join(value.chain(at)) for at in starts]
    for number in (digits.lstrip("0") for digits in written if len(digits) >= 5 and 4 <= len(digits.lstrip("0")) <= 24):
        for first in (first for first in range(len(note.words)) if note.looks(first, "0")):
            for size, run in enumerate(itertools.accumulate(note.chain(first)), 1):
                digits = run.lstrip("0")
                is_alike = number.endswith(digits) or (digits.endswith(number) and len(digits) <= len(number) + 3)
                if is_alike and len(run) <= 24 and digits[-7:] == number[-7:] and (size == 1 or len(digits) >= 7):
                    yield first, first + size, _judge(note, first, first + size, 1, Phrase("", 1, CODE))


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
    return sign == "/" and not note.has_unit(first + 1) and not (may_be_score and _is_measured(note, first, first + 2))


def _judge(note: Note, first: int, stop: int, num_words: int, phrase: Phrase) -> int:
    """The verdict on whether these words, which spell a hidden value, are that value."""
    return min(_verdict(note, first, stop, num_words, phrase), UNCLEAR if phrase.is_guess else SURE)


def _verdict(note: Note, first: int, stop: int, num_words: int, phrase: Phrase) -> int:
    are_numbers = [note.looks(at, "0") for at in range(first, stop)]
    if all(are_numbers):
        return _of_number(note, first, stop, phrase)
    if phrase.repeat != WHOLE and note.looks(first, "I"):
        script = script_of(note[first].letters[0])
        is_inside = script == "hangul" and note.looks(first - 1, "I") and not note.gap(first)
        return SURE if stop - first > 2 or not script else OTHER_WORD if is_inside else UNCLEAR
    if phrase.repeat == WHOLE or any(are_numbers):
        return SURE
    if num_words == 1:
        return _of_word(note, first, stop, phrase)
    if phrase.is_pair and (not note.follows(first + 1, ",-'^") or re.search("[\n\r]", note.gap(first + 1))):
        return OTHER_WORD
    if num_words > phrase.num_words and note.has(first, "ordinary", "grammar"):
        return OTHER_WORD if note.looks(stop - 1, "a") else UNCLEAR
    return UNCLEAR if note.follows(stop, "-") and note.has(stop, "named_thing") else SURE


def _of_number(note: Note, first: int, stop: int, phrase: Phrase) -> int:
    digits, size = len(note.letters(first, stop)), stop - first
    if digits > 6 or (digits >= 5 and size == 3 and note.gap(first + 1) == note.gap(first + 2)):
        return SURE
    if digits >= 5 or note.has_unit(stop - 1):
        return OTHER_WORD if note.has_unit(stop - 1) else SURE
    if size > 1 and note.gap(first + 1)[0] != phrase.separator:
        return OTHER_WORD
    if phrase.repeat == DATE and note.has(first - 1, "before_date") and note.follows(first):
        return SURE
    signs = [".", "/"] if size == 1 and phrase.repeat != DATE else ["."]
    if any(note.looks(at - 1, "0") and note.looks(at, "0") and note.gap(at) in signs for at in (first, stop)):
        return OTHER_WORD
    return OTHER_WORD if _is_measured(note, first, stop) else UNCLEAR


def _is_measured(note: Note, first: int, stop: int) -> bool:
    before = first - 1
    while before > first - 3 and note.has(before, "link") and note.follows(before):
        before -= 1
    if note.has(before, "measure") and note.follows(first, ":=("):
        return True
    return stop - first > 1 and note.has(stop, "measure") and note.gap(stop) == " "


def _follows_capitals(note: Note, word: int) -> bool:
    for at in range(word, max(word - 40, 0), -1):
        gap = note.gap(at)
        if (re.search("[.?!]", gap) and len(gap) > 1) or (re.search("[\n\r]", gap) and not note.looks(at - 1, "a")):
            return False
        if note.is_capitalised(at - 1):
            return True
    return False


def _has_title(note: Note, word: int) -> bool:
    ends_sentence = "." in note.gap(word) and note.is_capitalised(word) and not note.is_capitalised(word - 1)
    return note.has(word - 1, "title") and note.follows(word, ".") and not ends_sentence


def _is_clitic(note: Note, word: int, letter: str) -> bool:
    return note.gap(word) == "'" and note[word].letters == letter


def _acts(note: Note, stop: int) -> bool:
    return _is_clitic(note, stop, "s") or (note.gap(stop) == " " and note.has(stop, "verb_of_person"))


def _of_grammar_word(note: Note, word: int) -> int:
    is_lower = note.looks(word, "a")
    if is_lower and _follows_capitals(note, word):
        return OTHER_WORD
    if _has_title(note, word):
        return UNCLEAR if is_lower else SURE
    opens_clause = len(note.gap(word)) > 1 or re.search(r'[-.?!:;,()\[*•"\n\r\t]', note.gap(word))
    is_numbered = note[word].letters == "no" and (note.looks(word + 1, "0") or note.gap(word + 1).startswith(":"))
    if note.is_capitalised(word) and not opens_clause and not is_numbered:
        return UNCLEAR
    if note.has(word, "modal"):
        has_verb = note.follows(word + 1) and note.has(word + 1, "base_verb")
        return OTHER_WORD if has_verb or (note.gap(word) == " " and note.has(word - 1, "pronoun")) else UNCLEAR
    return UNCLEAR if _acts(note, word + 1) and not note.has(word, "pronoun") else OTHER_WORD


def _of_word(note: Note, word: int, stop: int, phrase: Phrase) -> int:
    letters = note.letters(word, stop)
    cues = {name for name, words in cue_lists().items() if letters in words}
    has_lost_capital = note.looks(word, "a") and not phrase.is_lower
    if _is_clitic(note, stop, "t"):
        return OTHER_WORD
    if stop == word + 1 and cues & {"grammar", "modal"}:
        return _of_grammar_word(note, word)
    if _has_title(note, word):
        return SURE
    if has_lost_capital and (len(letters) == 2 or "particle" in cues):
        return OTHER_WORD
    if "ordinary" in cues:
        stands_alone = note.has(word - 1, "before_person") and (
            not note.follows(stop, "-") or note.has(stop, "grammar")
        )
        is_person = stands_alone or _acts(note, stop) or (note.has(word - 1, "relation") and note.follows(word, ",(:"))
        return OTHER_WORD if has_lost_capital and _follows_capitals(note, word) and not is_person else UNCLEAR
    noun = stop + _is_clitic(note, stop, "s")
    has_article = phrase.repeat == NAME and note.gap(word) == " " and note.has(word - 1, "article")
    names_thing = "eponym" in cues or has_article or _leads_to_thing(note, noun)
    is_short = len(letters) == 2 or (len(letters) == 3 and note[stop - 1].shape.endswith("A"))
    may_be_abbreviation = is_short and note.looks(word, "A") and not _acts(note, stop)
    return UNCLEAR if names_thing or has_lost_capital or may_be_abbreviation or _is_amount(note, stop) else SURE


def _leads_to_thing(note: Note, first: int) -> bool:
    for word in range(first, first + (1 if re.search("[\n\r]", note.gap(first)) else 3)):
        if not note.follows(word, "'-") or note.looks(word, "0"):
            break
        if note.has(word, "named_thing", "grammar", "modal", "verb_of_person"):
            return note.has(word, "named_thing")
    return False


def _is_amount(note: Note, word: int) -> bool:
    is_date = note.looks(word + 2, "0") and note.gap(word + 1) == note.gap(word + 2) and not note.follows(word + 1)
    is_beside = note.follows(word, ":=") and not re.search("[\n\r]", note.gap(word))
    return note.looks(word, "0") and len(note[word].letters) < 5 and is_beside and not is_date
