"""The identifiers of a fixed form: each one's start, end and type."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from seqlab.reference.mentions import date_keys
from seqlab.reference.note import Note, cue_lists

Found = tuple[int, int, str]

_NAME = "[AaM0]"
_HOST = re.compile(rf"(?:{_NAME}|[-._](?={_NAME}))*")
_PATH = re.compile(rf"(?:(?:{_NAME}|[-._~:/?#@!$&'()*+,;=%])*(?:{_NAME}|[-_~/#@$&+=%]))?")
_MEDICARE = re.compile("[1-9][a-z][a-z0-9][0-9][- ]?[a-z][a-z0-9][0-9][- ]?[a-z]{2}[0-9]{2}", re.IGNORECASE | re.ASCII)
_CUED = {"phone": "PHONE", "social_security": "SSN", "health_plan": "HEALTHPLAN", "health_service": "IDNUM"}


def fixed_forms(note: Note) -> list[Found]:
    return [*_addresses(note), *_numbers(note), *_ages(note)]


def _end(pattern: re.Pattern[str], note: Note, at: int) -> int:
    return found.end() if (found := pattern.match(note.shape, at)) else at


def _stands_alone(note: Note, start: int, end: int) -> bool:
    return not re.search("[AaLM0]", note.shape[max(start - 1, 0) : start] + note.shape[end : end + 1])


def _addresses(note: Note) -> Iterator[Found]:
    done = 0
    for word in range(len(note.words)):
        if note[word].start >= done and (found := _address(note, word, done)):
            yield found
            done = found[1]


def _address(note: Note, word: int, done: int) -> Found | None:
    start, end, letters, _, _ = note[word]
    host_end = _end(_HOST, note, start)
    local = re.search(rf"{_NAME}(?:{_NAME}|[._%+'-])*(?<!%)@\Z", note.shape[:start])
    if local and re.compile(r"\.[AaLM]{2}").search(note.shape, start, host_end + 1):
        return local.start(), host_end, "EMAIL"
    if note.text.startswith("://", end) or (letters == "www" and note.gap(word + 1) == "."):
        return start, _end(_PATH, note, end), "URL"
    if note.gap(word) == "." and note.has(word, "domain") and not note.is_capitalised(word):
        names = re.compile(rf"(?:{_NAME}|(?<={_NAME})[.-])*\Z").search(note.shape, done, start)
        has_path = note.text.startswith(("/", ":", "?"), host_end)
        return names.start() if names else start, _end(_PATH, note, host_end) if has_path else host_end, "URL"
    dotted = re.compile(r"(?<![0-9]\.)(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?!\.?[0-9])").match(note.text, start)
    is_version = note.has(word - 1, "version") and note.follows(word, ".:")
    if dotted and not is_version and all(int(part) < 256 for part in dotted[0].split(".")):
        return *dotted.span(), "IPADDR"
    colons = re.compile(r"(?:[0-9a-fA-F]|:(?=:|[^\W_])){1,39}").match(note.text, start)
    if colons and _stands_alone(note, *colons.span()) and re.search("[0-9]", colons[0]):
        groups = colons[0].split(":")
        if ("::" in colons[0] or len(groups) == 8) and max(map(len, groups)) in (3, 4):
            return *colons.span(), "IPADDR"
    return None


def _numbers(note: Note) -> Iterator[Found]:
    done = 0
    for word in range(len(note.words)):
        if word < done or not note.looks(word, "0"):
            continue
        start = note[word].start
        if (medicare := _MEDICARE.match(note.text, start)) and _stands_alone(note, *medicare.span()):
            yield *medicare.span(), "HEALTHPLAN"
        groups, kind = _long_number(note, word)
        if not groups:
            continue
        is_bracketed = groups > 1 and note.text[max(start - 1, 0) : note[word].end + 1] == f"({note[word].letters})"
        done = word + groups
        if (
            note[done].letters in ("x", "ext", "extension")
            and note.follows(done, ",")
            and note.looks(done + 1, "0")
            and note.follows(done + 1, ".")
        ):
            done += 2
        elif len(note[done].letters) == 1 and note.looks(done, "A") and not note.gap(done):
            done += 1
        yield start - (is_bracketed or note.text[:start].endswith("+")), note[done - 1].end, kind


def _one_number(note: Note, word: int) -> list[str]:
    """The first groups from this word on that are parted as those of one number are."""
    is_international = note.text[: note[word].start].endswith("+") or note[word].letters == "1"
    for group in range(1, len(chain := note.chain(word))):
        gap, earlier = note.gap(word + group), note.gap(word + group - 1)
        may_have_bracket = group <= 2 if is_international else group == 1 and gap.startswith(")")
        changes_sign = group > 1 + is_international and (gap == ".") != (earlier == ".") and not earlier.startswith(")")
        if changes_sign or (re.search("[()]", gap) and not may_have_bracket):
            return chain[:group]
    return chain


def _groups_within(note: Note, word: int, least: int, most: int, smallest: int = 1, *, is_named: bool = False) -> int:
    digits = taken = 0
    for group in note.chain(word) if is_named else _one_number(note, word):
        if digits + len(group) > most or len(group) < smallest or (digits >= least and "\n" in note.gap(word + taken)):
            break
        digits, taken = digits + len(group), taken + 1
    return taken if digits >= least else 0


def _opens_with_other_value(note: Note, word: int) -> bool:
    is_decimal = len(note[word].letters) == 1 and note.gap(word + 1) == "." != note.gap(word + 2)
    is_date = any(key[2] is not None and stop == word + 3 for key, stop in date_keys(note, word, is_date=False))
    return is_decimal or (is_date and note.gap(word + 3) != note.gap(word + 1))


def _long_number(note: Note, word: int) -> tuple[int, str]:
    groups, kind = _by_form(note, word)
    if not groups and _opens_with_other_value(note, word):
        return 0, kind
    cue = word
    for _ in range(4):
        if (cue := note.label_of(cue, ".#+/_")) < 0:
            break
        for name in (name for name in _CUED if note.has(cue, name)):
            return groups or _groups_within(note, word, 9, 15, is_named=True), _CUED[name]
        if not note.has(cue, "before_number"):
            break
    last = word + groups - 1
    is_fraction = groups == 1 and note.gap(word) == "." and note.looks(word - 1, "0")
    return 0 if is_fraction or (note[last].letters.endswith("0") and note.has_unit(last)) else groups, kind


def _by_form(note: Note, word: int) -> tuple[int, str]:
    chain = _one_number(note, word)
    sizes, gap = [len(group) for group in chain], note.gap(word + 1)
    is_in_row = all(note.follows(word + at) for at in (1, 2)) and any(
        note.continues_chain(at) and note.gap(at) == " " for at in (word, word + 3)
    )
    if (
        note.text[: note[word].start].endswith("+")
        and chain[0][0] != "0"
        and (groups := _groups_within(note, word, 10, 15))
    ):
        return groups, "PHONE"
    if sizes[:3] == [3, 2, 4] and gap == note.gap(word + 2) and not is_in_row:
        return 3, "SSN"
    if chain[0] == "1" and sizes[:4] == [1, 3, 3, 4] and gap != " ":
        return 4, "PHONE"
    if chain[0][0] == "0" and (groups := _groups_within(note, word, 10, 11, 3)):
        return groups, "PHONE"
    groups = 1 if sizes[0] == 10 else 3 if sizes[:3] == [3, 3, 4] else 0
    checksum = sum(int(digit) * weight for digit, weight in zip("".join(chain[:groups]), itertools.count(10, -1)))
    if groups and checksum % 11 == 0 and (groups == 1 or gap == " "):
        return groups, "IDNUM"
    if groups == 1 or (groups and not is_in_row) or (sizes[0] == 11 and chain[0][0] == "1"):
        return groups or 1, "PHONE"
    if sizes[0] == 9 and any(note.has(near, "social_security") for near in range(word - 8, word + 9)):
        return 1, "SSN"
    is_whole = re.fullmatch("[2-9][0-9]{2}[2-9][0-9]{6}", note.letters(word, word + 2))
    if is_whole and sizes[0] in (3, 6) and note.follows(word + 1, "-)^/"):
        return 2, "PHONE"
    return 3 * bool(re.match("[0-9]{3}/[0-9]{3}-[0-9]{4}(?![0-9])", note.text[note[word].start :])), "PHONE"


def _ages(note: Note) -> Iterator[Found]:
    for word, (_, _, letters, _, _) in enumerate(note.words):
        first = last = word
        if note.looks(word, "0"):
            is_part = note.looks(word - 1, "0") and note.gap(word) in list(".,/")
            if is_part or len(letters) > 3 or not 90 <= int(letters) <= 125:
                continue
            last += note.gap(word + 1) == "." and bool(re.fullmatch("0{0,7}[0-9]", note[word + 1].letters))
        elif note.has(word, "ninety", "hundred"):
            small = word + 1 + (note[word + 1].letters in ("and", "y"))
            if note.has(small, "small_number") and note.follows(word + 1, "-") and note.follows(small, "-"):
                last = small
            first -= note.has(word, "hundred") and note[word - 1].letters in ("one", "a") and note.follows(word, "-")
        else:
            continue
        if _has_cue_after(note, first, last + 1) or _has_cue_before(note, first, last):
            yield note[first].start, note[last].end, "AGE"


def _is_sex(note: Note, word: int) -> bool:
    return note[word].letters in ("m", "f") or note.has(word, "sex")


def _goes_on_with_story(note: Note, word: int) -> bool:
    is_shorthand = note.gap(word + 1) == "/" and note.letters(word, word + 2) in cue_lists()["after_age"]
    return is_shorthand or note.has(word, "after_age")


def _ends_description(note: Note, first: int) -> bool:
    for word in range(first - 1, first - 6, -1):
        if not note.gap(word + 1) or not note.follows(word + 1, ",-"):
            break
        if note.looks(word, "0") or note.has(word, "opens_age", "grammar", "measure"):
            return note.has(word, "opens_age")
    return False


def _has_cue_after(note: Note, first: int, cue: int) -> bool:
    letters, following = note[cue].letters, note[cue + 1].letters
    if not note.follows(cue, "-"):
        is_rate = letters == "m" and (note.looks(cue, "a") or note.looks(cue + 1, "0"))
        return note.follows(cue, "/") and _is_sex(note, cue) and not is_rate
    if letters == "y":
        return not note.gap(cue) or following in ("o", "old") or _is_sex(note, cue + 1)
    if note.has(cue, "years"):
        return following != "ago"
    if letters in ("m", "f"):
        opens = bool(re.search("[\n\r.:,]", note.gap(first))) or note.has(first - 1, "opens_age")
        may_be_fever = letters == "f" and not (note.looks(first, "0") and int(note[first].letters) < 95)
        may_be_amount = may_be_fever or note.looks(cue, "a") or (not opens and note.gap(cue))
        return (
            (opens or _ends_description(note, first))
            and not note.has(first - 1, "measure")
            and (not may_be_amount or _goes_on_with_story(note, cue + 1))
        )
    return note.has(cue, "years_old", "sex") or "birthday" in (letters, following * note.has(cue, "in_date"))


def _has_label(note: Note, value: int) -> bool:
    last = note.label_of(value)
    if last < 0 or note.has(last, "measure"):
        return False
    is_field = re.search("[:：=|<\t]", note.text[note[last].end : note[value].start]) or note.has(last, "years")
    for word in range(last, last - 5, -1):
        is_linked = word == last or note[word + 1].letters == "at" or (word + 1 == last and note.has(last, "link"))
        if note.has(word, "age") and (is_field or is_linked):
            return True
        if note.looks(word, "0") or not note.follows(word, "/_(&") or re.search("[\n\r]", note.gap(word)):
            break
    return False


def _stands_by_person(note: Note, first: int, after: int) -> bool:
    signs = ".'" if note.has(first - 2, "title") or len(note[first - 2].letters) == 1 else "-"
    is_name = all(note.looks(at, "A") and not note.has(at, "measure") for at in (first - 2, first - 1))
    is_person = note.has(first - 1, "relation") or (is_name and note.follows(first - 1, signs))
    return is_person and note.gap(first) == note.gap(after) == ", " and not note.looks(after, "0")


def _has_cue_before(note: Note, first: int, last: int) -> bool:
    rest, before, earlier = note.shape[note[last].end :], note[first - 1].letters, note[first - 2].letters
    is_male = note[last + 1].letters == "m" and not note.looks(last + 1, "a")
    if (note.has_unit(last) and not is_male) or rest.startswith("/0"):
        return False
    follows_sex = _is_sex(note, first - 1) and note.follows(first, "/,")
    if _has_label(note, first) or _has_label(note, first - follows_sex) or _stands_by_person(note, first, last + 1):
        return True
    if not note.follows(first, ":：=()-"):
        return False
    if note[verb := first - 1 - (before == "now")].letters in ("is", "was"):
        is_complete = (
            rest[:1] in ".,;\n" or note[last + 1].letters in ("and", "but") or _goes_on_with_story(note, last + 1)
        )
        return is_complete and (note[verb - 1].letters in ("she", "he", "who") or note.has(verb - 1, "relation"))
    is_decade = note[last + 1].letters == "s" or note[last].letters == "nineties"
    whose = earlier if before in ("early", "mid", "late") else before
    return (earlier, before) == ("died", "at") or (is_decade and whose in ("her", "his", "their"))
