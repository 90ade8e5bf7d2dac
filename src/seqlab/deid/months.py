"""The names of months and weekdays, in English and Spanish."""

from __future__ import annotations

from typing import NamedTuple

from seqlab._core.deid import spelling

_MONTHS = {
    "en": "january february march april may june july august september october november december",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
}
_WEEKDAYS = {
    "en": "monday tuesday wednesday thursday friday saturday sunday",
    "es": "lunes martes miércoles jueves viernes sábado domingo",
}
_VARIANTS = {
    "en": {"sept": "sep", "tues": "tue", "weds": "wed", "thur": "thu", "thurs": "thu"},
    "es": {"sept": "sep", "set": "sep", "setiembre": "septiembre"},
}


class Name(NamedTuple):
    """A month or a weekday."""

    field: str
    names: list[str]
    number: int
    """From 1."""
    is_short: bool


def _names_in(language: str) -> dict[str, Name]:
    months, weekdays = _MONTHS[language].split(), _WEEKDAYS[language].split()
    found: dict[str, Name] = {}
    for field, names in (("w", weekdays), ("m", months)):  # "mar" is a month
        found |= {spelling(name)[:3]: Name(field, names, number, True) for number, name in enumerate(names, 1)}
        found |= {spelling(name): Name(field, names, number, False) for number, name in enumerate(names, 1)}
    return found | {variant: found[usual] for variant, usual in _VARIANTS[language].items()}


NAMES = {language: _names_in(language) for language in _MONTHS}
MONTH_NUMBERS = {word: name.number for names in NAMES.values() for word, name in names.items() if name.field == "m"}
