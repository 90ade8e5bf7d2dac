"""Surrogates give away neither an age past 89 nor the offset of the dates."""

import datetime

import pytest

from seqlab.deid import redact
from seqlab.deid.date_shift import DateShift
from seqlab.deid.kept_dates import KeptDates
from seqlab.deid.keys import Key

KEY = b"0123456789abcdef"
YEAR = datetime.date.today().year
SHIFT = DateShift(Key(KEY), None, "en")
DAYS = datetime.timedelta(SHIFT.days("p"))
MOVED = datetime.date(2024, 7, 17) + DAYS


@pytest.fixture
def masked(note):
    """Whether each of a note's dates is masked."""

    def of(text, *dates, age=()):
        document = note(text, *((date, "DATE") for date in dates), *((years, "AGE") for years in age), group="p")
        spans = redact(document, mode="surrogate", key=KEY).spans
        return [set(span.text) == {"*"} for span in spans if span.label == "DATE"]

    return of


def test_no_pair_of_dates_gives_an_age_past_89(masked):
    assert masked("born 02/14/1926, admitted 03/20/2023", "02/14/1926", "03/20/2023") == [True, False]
    assert masked("born 02/14/1977, admitted 03/20/2023", "02/14/1977", "03/20/2023") == [False, False]
    assert masked("born in 1977, seen in 2070", "1977", "2070") == [True, False]


def test_an_old_date_is_masked_alone_since_another_note_may_have_the_other(masked):
    assert masked(f"born {YEAR - 90}, wed {YEAR - 89}", str(YEAR - 90), str(YEAR - 89)) == [True, False]


def test_a_year_of_birth_in_two_digits(masked):
    assert masked("DOB: 02/14/26, admitted 03/20/23", "02/14/26", "03/20/23") == [True, False]
    assert masked("DOB: 02/14/21, admitted 03/20/23", "02/14/21", "03/20/23") == [False, False]
    assert masked("Aged 102. DOB: 02/14/21, admitted 03/20/23", "02/14/21", "03/20/23", age=["102"]) == [True, False]


@pytest.mark.parametrize(
    ("column", "cell", "moved"),
    [
        ("a", "2024-07-17", str(MOVED)),
        ("a", "2024-07-17T14:30:00Z", f"{MOVED}T14:30:00Z"),
        ("a", "Discharged 07/17/2024 at noon", f"Discharged {MOVED:%m/%d/%Y} at noon"),
        ("a", "17-JUL-2024", f"{MOVED:%d-%b-%Y}".upper()),
        ("a", "07/08/2024", "**********"),
        ("a", "1926-02-14", "**********"),
        ("a", datetime.date(2024, 7, 17), MOVED),
        ("a", datetime.datetime(2024, 7, 17, 9), datetime.datetime(2024, 7, 17, 9) + DAYS),
        ("a", [datetime.date(2024, 7, 17)], [MOVED]),
        ("a", datetime.date(1926, 2, 14), None),
        ("NoteDate", 20240717, int(f"{MOVED:%Y%m%d}")),
        ("chart_time", "20240717143000", f"{MOVED:%Y%m%d}143000"),
        ("created_at", 1721174400, 1721174400 + DAYS.days * 86_400),
        ("note_date", "45490.5", f"{45490 + DAYS.days}.5"),
        ("year", "2024", str((datetime.date(2024, 7, 2) + DAYS).year)),
        ("month", "07", "**"),
        ("month", "July", "****"),
    ],
)
def test_a_kept_date_moves_with_the_patients(column, cell, moved):
    assert KeptDates(SHIFT, column).moved(cell, "p") == moved


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("ward", "2024"),
        ("visit", 20240717),
        ("ward", "May"),
        ("time_waited", 120),
        ("score", "5/10"),
        ("end_date", datetime.date(9999, 12, 31)),
        ("note_date", ""),
        ("note_date", None),
    ],
)
def test_other_kept_cells_stay(column, cell):
    assert KeptDates(SHIFT, column).moved(cell, "p") == cell
