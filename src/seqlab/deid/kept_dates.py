"""Moves the dates in a kept column with the patient's others. A real date beside a moved one would tell the offset."""

from __future__ import annotations

import datetime
import re
from decimal import Decimal
from typing import Any

from seqlab._core.text import normalize
from seqlab.deid import dates
from seqlab.deid.date_shift import OLDEST_AGE, DateShift, tells_old_age


def _any_name(field: str) -> str:
    found = (
        (word, *name.names) for names in dates.NAMES.values() for word, name in names.items() if name.field == field
    )
    words = sorted({word for spellings in found for word in spellings})
    return rf"(?<![^\W\d_])(?:{'|'.join(words)})(?![^\W\d_])"


_MONTH, _DAY_OF_MONTH, _YEAR = _any_name("m"), "[0-9]{1,2}(?:st|nd|rd|th)?", "(?:[0-9]{4}|[0-9]{2})"
# This matches what may be a whole date inside a cell; `dates` says whether it is one, and which. C's ctime puts the
# time before the year, and Oracle writes it with stops, so that it looks like a second date.
_WHOLE_DATE = re.compile(
    rf"""(?<![0-9])(?P<date>(?:{_any_name("w")}[.,\ ]{{1,3}})?
    (?:[0-9]{{4}}(?P<sign>[-/.])(?:[0-9]{{1,2}}|{_MONTH})(?P=sign)[0-9]{{1,2}}
    |[0-9]{{1,2}}(?P<other_sign>[-/.])[0-9]{{1,2}}(?P=other_sign){_YEAR}
    |{_DAY_OF_MONTH}[-/.\ ]?(?:de\ |of\ )?{_MONTH}[-/\ .,]{{0,2}}(?:del?\ )?{_YEAR}
    |{_MONTH}[-/.\ ]{{1,3}}{_DAY_OF_MONTH}(?P<clock>\ [0-9:.]{{5,15}}(?:\ [-+A-Z0-9]{{2,9}})?)?
        [-/,\ ]{{1,2}}[0-9]{{4}}))
    (?![0-9])(?P<time>[-\ T](?:[01]?[0-9]|2[0-3])\.[0-5][0-9]\.[0-5][0-9](?![0-9])
        (?P<sure>\.[0-9]{{3}}|\ ?[AP]M\b)?)?""",
    re.VERBOSE | re.IGNORECASE,
)
# A day as HL7 writes it, which the time may follow.
_COMPACT_DATE = re.compile(
    r"""(?<![0-9])(?<![0-9]\.)(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]
    (?=(?:[0-2][0-9](?:[0-5][0-9]){1,2}(?:[0-9]{3})?)?(?![0-9]))""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"([0-9]{1,19})(\.[0-9]+)?")
_AGE = re.compile(r"([0-9]{1,9})(?:\.[0-9]+)?(?:\ ?(d|w|mo|mes))?", re.IGNORECASE)
_IN_A_YEAR = {"": 1, "d": 365, "w": 52, "mo": 12, "mes": 12}

# These patterns search a column's name, as words in lower case.
_NAMES_DATES = re.compile(r"date|year|month|birth|born|death|fecha|dt(?:tm)?\b|\b(?:do[bds]|yob)\b")
_NAMES_TIMES = re.compile(r"time|\b(?:ts|at|on)\b|(?:admit|admitted|admission|discharged?|created|updated)\Z")
# Such a part of a date cannot be moved by itself.
_NAMES_PARTS = re.compile(r"\b(?:month|week|weekday|day|quarter|mes|dia)\Z")
_NAMES_AMOUNTS = re.compile(
    r"""\b(?:per|por|mg|mcg|ml|units)\ (?:year|month|week|day|mes|dia)\b
    |(?:weight|length|height|duration|count|dose|dosage|(?:run|wait|elapsed|total)\ ?time
    |\b(?:wt|g|grams|kg|oz|cm|mg|ml))\Z""",
    re.VERBOSE,
)
_NAMES_CODES = re.compile(r"\b(?:id|mrn|csn|no|num|number|code)\Z")
_NAMES_AGES = re.compile(r"\b(?:pt|pat|patient)?(?:age|edad)(?:y|yrs?|years?|at[a-z]+)?\b")
_NAMES_UNIT = re.compile(r"\b(?:d(?=ays|ias)|w(?=eeks|ks)|mo(?=nths|s\b)|mes(?=es))")

_DAY = 86_400
_UNIX_TIMES = [(range(10**8 * n, 4 * 10**9 * n), _DAY * n) for n in (1, 10**3, 10**6, 10**9)]  # with a day in each unit
_SPREADSHEET_DAYS = range(10_000, 60_000)
_RECENT_DAYS = range(32_874, 60_000)  # from 1990 on
_LAST_YEAR = 2200  # a later date stands for "never", and moving it would show the offset


class KeptDates:
    """Moves one column's dates. A bare number is a date only if it reads like 20240717 or the column's name says so."""

    def __init__(self, shift: DateShift, column: str) -> None:
        self._shift = shift
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", column).lower().strip()
        self._holds_amounts = is_amount = bool(_NAMES_AMOUNTS.search(name))
        self._holds_parts = not is_amount and bool(_NAMES_PARTS.search(name))
        self._holds_dates = self._holds_parts or (not is_amount and bool(_NAMES_DATES.search(name)))
        # A short number in a column of times may be the time of day, or how long something took.
        self._holds_times = self._holds_dates or (not is_amount and bool(_NAMES_TIMES.search(name)))
        self._may_hold_dates = self._holds_times or not _NAMES_CODES.search(name)
        self._holds_ages = bool(_NAMES_AGES.search(name))
        self._age_unit = unit[0] if (unit := _NAMES_UNIT.search(name)) else ""

    def moved(self, cell: Any, patient: str) -> Any:
        """The cell with its dates moved. What cannot move, or tells an age past 89, is masked in text, else None."""
        if isinstance(cell, str):
            return self._in_text(cell, patient)
        if isinstance(cell, datetime.date) and cell.year < _LAST_YEAR:
            is_safe = not tells_old_age(dates.Shifted("", cell.year, False))
            return cell + datetime.timedelta(self._shift.days(patient)) if is_safe else None
        if type(cell) in (int, float, Decimal) and _NUMBER.fullmatch(str(cell)):
            new = self._in_text(str(cell), patient)
            return None if "*" in new else type(cell)(new)
        if isinstance(cell, list | tuple):
            return type(cell)(self.moved(item, patient) for item in cell)
        if isinstance(cell, dict):
            return {name: KeptDates(self._shift, name).moved(item, patient) for name, item in cell.items()}
        return cell

    def _in_text(self, cell: str, patient: str) -> str:
        text = normalize(cell).strip()
        number = _NUMBER.fullmatch(text)
        if not number and _WHOLE_DATE.search(text):
            new = self._with_compact_dates(_WHOLE_DATE.sub(lambda found: self._whole(found, patient), text), patient)
        elif self._holds_ages and any(map(self._is_old, _AGE.finditer(text))):
            new = "*" * len(text)
        elif self._may_hold_dates and _COMPACT_DATE.search(text):
            new = self._with_compact_dates(text, patient)
        elif number:
            new = self._in_number(number[1], patient) + (number[2] or "") if self._holds_times else text
        elif self._holds_parts and not re.search("[0-9]{4}", text):
            new = "*" * len(text)
        else:  # a month with its year, say
            new = self._date(text, patient) if self._holds_times or re.search("[0-9]{4}", text) else text
        return cell if new == text else new

    def _is_old(self, age: re.Match[str]) -> bool:
        return int(age[1]) // _IN_A_YEAR[(age[2] or self._age_unit).lower()] > OLDEST_AGE

    def _whole(self, found: re.Match[str], patient: str) -> str:
        date, clock, time = found["date"], found["clock"], found["time"] or ""
        if time and not found["sure"] and "." in (found["sign"], found["other_sign"]):  # it may be a second date
            time = time[0] + self._date(time[1:], patient)
        if not clock:
            return self._date(date, patient) + time
        new = self._date(date.replace(clock, ""), patient)
        year = len(date) - date.index(clock) - len(clock)
        return new[:-year] + clock + new[-year:] + time

    def _with_compact_dates(self, text: str, patient: str) -> str:
        return _COMPACT_DATE.sub(lambda found: self._date(found[0], patient), text) if self._may_hold_dates else text

    def _in_number(self, digits: str, patient: str) -> str:
        if len(digits) <= 2 and self._holds_parts:
            return "*" * len(digits)
        if len(digits) == 6 and self._holds_dates:
            is_month = digits[:2] in ("19", "20") and "01" <= digits[4:] <= "12"
            fields = (digits[:4], digits[4:]) if is_month else (digits[:2], digits[2:4], digits[4:])
            new = self._date("-".join(fields), patient)
            return "*" * len(digits) if "*" in new else new.replace("-", "")
        if len(digits) in (8, 14) or (len(digits) == 4 and self._holds_dates):
            return self._date(digits[:8], patient) + digits[8:]
        counts = [(_SPREADSHEET_DAYS if self._holds_dates else _RECENT_DAYS, 1), *_UNIX_TIMES]
        if day := next((day for counted, day in counts if int(digits) in counted), 0):
            return str(int(digits) + self._shift.days(patient) * day)
        if len(digits) in (5, 7) and self._holds_dates:  # an integer has lost its leading zero
            new = self._in_number(f"0{digits}", patient)
            return digits if new == f"0{digits}" else new
        return digits

    def _date(self, text: str, patient: str) -> str:
        """Moves or masks a date, and leaves other text as it is. An amount is masked, as it must never be made up."""
        days, language = self._shift.days(patient), self._shift.language
        if date := dates.shift(text, days, self._shift.order, language):
            return "*" * len(text) if self._holds_amounts or tells_old_age(date) else date.text
        return "*" * len(text) if any(dates.shift(text, days, order, language) for order in dates.ORDERS) else text
