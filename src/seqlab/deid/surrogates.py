"""Realistic values in place of identifiers. Each depends on the key, the patient and the value, and on nothing else."""

from __future__ import annotations

import functools
import random
import re
import string
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from seqlab._core.deid import spelling
from seqlab._core.text import count_letters, normalize
from seqlab.base.extras import require
from seqlab.deid import dates
from seqlab.deid.cues import PARTICLES
from seqlab.deid.date_shift import OLDEST_AGE, DateShift
from seqlab.deid.finder import Hidden
from seqlab.deid.keys import Key
from seqlab.deid.kinds import Kinds

if TYPE_CHECKING:
    from faker import Faker

_TRIES = 50
# Any other character counts as part of a word, so that it is replaced too.
_NAME_PARTS = re.compile(r"([\s,.;:/()'’\"\-‐‑–—^_|]+)")
_WORD = re.compile(r"[^\W_]+")
_HALVES = re.compile(r"\b([^\W\d_]+)-\s*([^\W\d_]+)")
# Every surrogate of some kind has one of these words, or nearly so.
_STOCK_WORDS = frozenset({"hospital", "https", "example", "com", "net", "org", "192", "198", "100", "203", "113"})
_CODE_SIGNS = frozenset(" \t\r\n-./()+#:,_")


def _hospital(fake: Faker) -> str:
    form = "{} Hospital" if fake.locales[0].startswith("en") else "Hospital {}"
    return form.format(fake.last_name())


def _state(fake: Faker) -> str:
    return fake.administrative_unit() if hasattr(fake, "administrative_unit") else fake.city()


_MAKERS: dict[str, Callable[[Faker], str]] = {
    "female": lambda fake: fake.first_name_female(),
    "male": lambda fake: fake.first_name_male(),
    "surname": lambda fake: fake.last_name(),
    "full name": lambda fake: fake.last_name() + fake.first_name(),
    "initial": lambda fake: fake.last_name()[0],
    "street": lambda fake: fake.street_address(),
    "city": lambda fake: fake.city(),
    "state": _state,
    "country": lambda fake: fake.country(),
    "hospital": _hospital,
    "organisation": lambda fake: fake.company(),
    "profession": lambda fake: fake.job(),
    # These three kinds are in the ranges that are set aside for examples, so they lead to nobody.
    "email": lambda fake: fake.safe_email(),
    "url": lambda fake: f"https://{fake.safe_domain_name()}/{fake.user_name()}",
    "ip": lambda fake: f"{fake.random_element(('192.0.2', '198.51.100', '203.0.113'))}.{fake.random_int(1, 254)}",
}


class _Locale:
    def __init__(self, name: str) -> None:
        faker = require("faker", "the mode surrogate")
        if name not in faker.config.AVAILABLE_LOCALES:
            alike = [other for other in faker.config.AVAILABLE_LOCALES if other[:2] == name[:2].lower()]
            raise ValueError(f"Faker has no locale {name!r}; examples are {', '.join(alike or ['en_US', 'es_ES'])}")
        self._fake = faker.Faker(name, use_weighting=False)
        self._lock = threading.Lock()
        if name == "it_IT":  # its cities come from a set, in an order that differs from run to run
            places = self._fake.provider("faker.providers.address")
            places.cities = sorted(places.cities)
        people = self._fake.provider("faker.providers.person")
        self.first_names = {
            spelling(first): sex for sex in ("male", "female") for first in getattr(people, f"first_names_{sex}", ())
        }

    def made(self, kind: str, seed: int) -> str:
        with self._lock:
            self._fake.seed_instance(seed)
            return " ".join(_MAKERS[kind](self._fake).split())


_locale_named = functools.cache(_Locale)


class Surrogates:
    def __init__(self, key: Key, locale: str, date_order: str | None) -> None:
        self._key, self._locale = key, locale.replace("-", "_")
        self.dates = DateShift(key, date_order, self._locale[:2])
        _locale_named(self._locale)

    def in_note(self, text: str, hidden: Sequence[Hidden], known: Kinds, patient: str) -> list[str | None]:
        """A surrogate for each hidden stretch of a note, or None where the value is to get its label."""
        # An uncertain token is mostly no identifier, and a made-up dose must not pass for a real one.
        kinds = [None if is_uncertain else known.of(label) for _, _, label, _, is_uncertain in hidden]
        places = [(start, end) for start, end, *_ in hidden]
        ages = [text[start:end] for start, end, label, *_ in hidden if known.fine_kind(label) == "age"]
        old_ages = {int(years) for age in ages for years in re.findall(r"\d{2,3}", age) if int(years) > OLDEST_AGE}
        dated = [place for place, kind in zip(places, kinds, strict=True) if kind == "date"]
        moved = self.dates.in_note(text, dated, patient, old_ages=old_ages) if dated else {}
        return [
            self._of(value, kind, patient, moved.get(start))
            for value, (start, _), kind in zip(_as_read(text, places), places, kinds, strict=True)
        ]

    def _of(self, value: str, kind: str | None, patient: str, moved_date: str | None) -> str | None:
        if kind in (None, "label"):
            return None
        core = value.strip()
        if not (letters := spelling(core)):
            return "*" * len(value)
        new: str | None
        if kind == "date":
            new = moved_date or "*" * len(core)
        elif kind == "name":
            new = self._name(core, patient)
        elif kind == "code" or (
            kind not in ("ip", "email", "url") and 2 * sum(map(str.isdigit, letters)) > len(letters)
        ):
            new = self._code(core, patient)  # a postcode among the places, say
        else:
            new = self._drawn(core, kind, patient)
        return None if new is None else value.replace(core, new, 1)

    def _drawn(self, value: str, kind: str, patient: str) -> str | None:
        old, old_words = spelling(value), _telling_words(value)
        for attempt in range(_TRIES):
            made = _locale_named(self._locale).made(kind, self._key.number(kind, patient, old, str(attempt)))
            new = spelling(made)
            is_alike = new == old or (min(len(old), len(new)) > 2 and (old in new or new in old))
            is_alike = is_alike or not old_words.isdisjoint(_telling_words(made))
            # One word for one, or a name could not be told from its parts.
            if new and not is_alike and (kind not in ("female", "male", "surname") or " " not in made):
                return dates.cased_like(value, made)
        return None

    def _name(self, value: str, patient: str) -> str | None:
        """Replaces a name word by word, so Ann Vole, VOLE and Vole, A. share a surname. Titles and particles go."""
        parts = _NAME_PARTS.split(value)
        last = max(at for at in range(0, len(parts), 2) if spelling(parts[at]))
        for at in range(0, len(parts), 2):
            word = spelling(parts[at])
            if at < last and word in PARTICLES:
                parts[at : at + 2] = "", ""
                continue
            if at and word == "s" and parts[at - 1] in ("'", "’"):
                continue
            new: str | None
            if not word or any(map(str.isdigit, word)):
                new = self._code(parts[at], patient)
            else:
                new = self._drawn(parts[at], self._kind_of_name(word, is_alone=last == 0), patient)
            if new is None:
                return None
            parts[at] = new
        new = "".join(parts)
        return None if spelling(new) == spelling(value) else new

    def _kind_of_name(self, word: str, *, is_alone: bool) -> str:
        """Which of `_MAKERS` replaces one word of a name."""
        if len(word) == 1:
            return "initial"
        # Chinese, Japanese and Korean write a whole name as one word. Two letters are a surname only in Japanese.
        is_one_word = self._locale[:2] in ("zh", "ja", "ko") and count_letters(word).keys() & {"han", "hangul"}
        if is_one_word and is_alone and len(word) > 1 + self._locale.startswith("ja"):
            return "full name"
        return _locale_named(self._locale).first_names.get(word, "surname")

    def _code(self, value: str, patient: str) -> str:
        """Other digits and letters in the same places. Each sort is drawn alone, so MRN-4471 and 44 71 agree."""
        digits = self._others([*filter(str.isdigit, value)], string.digits, patient)
        letters = self._others([*filter(str.isalpha, value)], string.ascii_uppercase, patient)

        def other(sign: str) -> str:
            if sign.isalpha():
                return next(letters).lower() if sign.islower() else next(letters)
            return next(digits) if sign.isdigit() else sign if sign in _CODE_SIGNS else "*"

        return "".join(map(other, value))

    def _others(self, signs: list[str], alphabet: str, patient: str) -> Iterator[str]:
        old = spelling("".join(signs))
        chance = random.Random(self._key.number("code", patient, old))
        while True:
            # random() is the one method that Python promises to keep as it is.
            new = "".join(alphabet[int(chance.random() * len(alphabet))] for _ in signs)
            if not new or new.lower() != old:
                return iter(new)


def _as_read(text: str, places: Sequence[tuple[int, int]]) -> Iterator[str]:
    """The value at each place. Only the whole note tells whether a hyphen at a line's end divides a word."""
    words = functools.cache(lambda: set(_WORD.findall(normalize(text))))
    for start, end in places:
        value = normalize(text[start:end])
        if "-" in value and value != text[start:end]:
            value = _HALVES.sub(lambda found: whole if (whole := found[1] + found[2]) in words() else found[0], value)
        yield value


def _telling_words(value: str) -> set[str]:
    return {word for word in map(spelling, _WORD.findall(value)) if len(word) > 2} - _STOCK_WORDS
