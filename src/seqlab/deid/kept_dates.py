"""Moves the dates in a kept column with the patient's others. A real date beside a moved one would tell the offset."""

from __future__ import annotations

import datetime
import re
from typing import Any

from seqlab._core.text import normalize
from seqlab.deid import dates
from seqlab.deid.date_shift import DateShift, tells_old_age

# What may be a whole date inside a cell. Whether it is one, and which, is for `dates` to say.
_WHOLE_DATE = re.compile(
    r"""(?<![0-9])(?:[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}
    |[0-9]{1,2}([-/.])[0-9]{1,2}\2(?:[0-9]{4}|[0-9]{2})
    |[0-9]{1,2}(?:st|nd|rd|th)?[-\ ]?(?:de\ |of\ )?[^\W\d_]{3,10}[-\ .,]{0,2}(?:del?\ )?(?:[0-9]{4}|[0-9]{2})
    |(?<![^\W\d_])[^\W\d_]{3,10}\.?\ [0-9]{1,2}(?:st|nd|rd|th)?,?\ [0-9]{4})(?![0-9])""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER = re.compile(r"([0-9]{1,19})(\.[0-9]+)?")
_HOLDS_DATES = re.compile(r"date|time|year|month|birth|born|death|fecha|(?<![a-z])(?:do[bds]|dt|dttm|ts|at|on)\b")
# Such a part of a date cannot be moved by itself.
_HOLDS_PARTS = re.compile(r"(?<![a-z])(?:month|week|weekday|day|quarter|mes|dia)\Z")
_DAY = 86_400
# What a bare number may count, and how much of it makes a day: a spreadsheet's days, or Unix time in four units.
_COUNTS = [(range(10_000, 60_000), 1), *((range(10**8 * n, 4 * 10**9 * n), _DAY * n) for n in (1, 10**3, 10**6, 10**9))]
_LAST_YEAR = 2200  # a later date stands for "never", and moving it would show the offset


class KeptDates:
    """For one column. A bare number is a date only if the column's name says so."""

    def __init__(self, shift: DateShift, column: str) -> None:
        self._shift = shift
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", column).lower().strip()
        self._holds_parts = bool(_HOLDS_PARTS.search(name))
        self._holds_dates = self._holds_parts or bool(_HOLDS_DATES.search(name))

    def moved(self, cell: Any, patient: str) -> Any:
        """A date that cannot be moved, or that tells an age past 89, is masked in text and otherwise left out."""
        if isinstance(cell, str):
            return self._in_text(cell, patient)
        if isinstance(cell, datetime.date) and cell.year < _LAST_YEAR:
            is_safe = not tells_old_age(dates.Shifted("", cell.year, False))
            return cell + datetime.timedelta(self._shift.days(patient)) if is_safe else None
        if self._holds_dates and type(cell) in (int, float) and _NUMBER.fullmatch(str(cell)):
            new = self._in_text(str(cell), patient)
            return None if "*" in new else type(cell)(new)
        if isinstance(cell, list | tuple):
            return type(cell)(self.moved(item, patient) for item in cell)
        if isinstance(cell, dict):
            return {name: KeptDates(self._shift, name).moved(item, patient) for name, item in cell.items()}
        return cell

    def _in_text(self, cell: str, patient: str) -> str:
        text = normalize(cell).strip()
        if number := _NUMBER.fullmatch(text):
            new = self._in_number(number[1], patient) + (number[2] or "") if self._holds_dates else text
        elif _WHOLE_DATE.search(text):
            new = _WHOLE_DATE.sub(lambda found: self._date(found[0], patient), text)
        elif self._holds_parts and not re.search("[0-9]{4}", text):
            new = "*" * len(text)
        else:  # a month with its year, say
            new = self._date(text, patient) if self._holds_dates or re.search("[0-9]{4}", text) else text
        return cell if new == text else new

    def _in_number(self, digits: str, patient: str) -> str:
        if len(digits) <= 2 and self._holds_parts:
            return "*" * len(digits)
        if len(digits) == 6:
            return self._date(f"{digits[:4]}-{digits[4:]}", patient).replace("-", "")
        if len(digits) in (4, 8, 14) or (len(digits) == 12 and digits[:2] in ("19", "20")):  # as HL7 writes a time
            return self._date(digits[:8], patient) + digits[8:]
        day = next((day for counted, day in _COUNTS if int(digits) in counted), 0)
        return str(int(digits) + self._shift.days(patient) * day) if day else digits

    def _date(self, text: str, patient: str) -> str:
        """What is no date in any order of day and month stays as it is."""
        days, language = self._shift.days(patient), self._shift.language
        if date := dates.shift(text, days, self._shift.order, language):
            return "*" * len(text) if tells_old_age(date) else date.text
        return "*" * len(text) if any(dates.shift(text, days, order, language) for order in dates.ORDERS) else text
