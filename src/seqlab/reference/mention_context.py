"""Whether words that spell a hidden value are that value."""

from __future__ import annotations

import re
from typing import NamedTuple

from seqlab.deid.kinds import DATE, NAME, WHOLE
from seqlab.reference.note import Note, cue_lists
from seqlab.reference.unicode import script_of

OTHER_WORD, UNCLEAR, SURE = range(3)


class Phrase(NamedTuple):
    """As Phrase in src/cpp/deid/mention_context.hpp."""

    letters: str
    num_words: int
    repeat: int
    separator: str = ""
    is_lower: bool = False
    is_pair: bool = False
    is_guess: bool = False
    has_honorific: bool = False


def judge(note: Note, first: int, stop: int, num_words: int, phrase: Phrase) -> int:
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
    return OTHER_WORD if is_measured(note, first, stop) else UNCLEAR


def is_measured(note: Note, first: int, stop: int) -> bool:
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
