"""The identifiers of a fixed form: each one's start, end and type."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from seqlab.reference.note import Note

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
    local = re.search(rf"{_NAME}(?:{_NAME}|[._%+'-])*@\Z", note.shape[:start])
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


def _long_number(note: Note, word: int) -> tuple[int, str]:
    groups, kind = _by_form(note, word)
    for cue in range(word - 1, word - 5, -1):
        if not note.follows(cue + 1, ".:：#()+-=/"):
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


def _has_cue_after(note: Note, first: int, cue: int) -> bool:
    letters, following = note[cue].letters, note[cue + 1].letters
    if not note.follows(cue, "-"):
        return False
    if letters == "y":
        return not note.gap(cue) or following in ("o", "old")
    if note.has(cue, "years"):
        return following != "ago"
    if note.text[note[cue].start : note[cue].end] in ("M", "F"):
        opens = re.search("[\n\r.:,]", note.gap(first)) or note.has(first - 1, "opens_age")
        may_be_fever = letters == "f" and not (note.looks(first, "0") and int(note[first].letters) < 95)
        return (
            bool(opens) and not note.has(first - 1, "measure") and (not may_be_fever or note.has(cue + 1, "after_age"))
        )
    return note.has(cue, "years_old", "sex") or "birthday" in (letters, following * note.has(cue, "in_date"))


def _has_cue_before(note: Note, first: int, last: int) -> bool:
    rest, before, earlier = note.shape[note[last].end :], note[first - 1].letters, note[first - 2].letters
    if not note.follows(first, ":：=()-") or note.has_unit(last) or rest.startswith("/0"):
        return False
    if note.has(first - 1, "age") or (note.has(first - 1, "link") and note.has(first - 2, "age")):
        return True
    if note.has(first - 1, "years"):
        return note.has(first - 2 - (earlier == "in"), "age")
    if before in ("is", "was"):
        return earlier in ("she", "he") and rest[:1] in ".,;\n"
    is_decade = note[last + 1].letters == "s" or note[last].letters == "nineties"
    whose = earlier if before in ("early", "mid", "late") else before
    return (earlier, before) == ("died", "at") or (is_decade and whose in ("her", "his", "their"))
