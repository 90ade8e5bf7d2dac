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
    "label",
    ["Date of birth is ", "DOB:" + " " * 30, "<b>DOB:</b>&nbsp;", "DOB (mm/dd/yy): ", '"birth_date": "', "D.O.B. "],
)
def test_a_birth_is_known_however_its_label_is_laid_out(masked, label):
    assert masked(f"Admitted 03/20/2023. {label}02/14/26", "03/20/2023", "02/14/26") == [False, True]


def test_a_date_that_gives_the_stated_age_needs_no_label(masked):
    dates = "02/14/26", "03/20/23", "04/21/24"
    assert masked("97 yo. Vole | {} | {} | {}".format(*dates), *dates) == [True, False, False]
    assert masked("Seen 03/20/23. Birth weight regained 04/21/24", *dates[1:]) == [False, False]


def test_one_day_has_one_surrogate(note):
    text = "In 07/17/2024.\nJuly 17, 2024: CT. 07/17/2024 July 17, 2024 OBR|202407170830|20240717083000-0500|"
    day, named = f"{MOVED:%m/%d/%Y}", f"{MOVED:%B} {MOVED.day}, {MOVED.year}"
    assert redact(note(text, ("07/17/2024", "DATE"), group="p"), mode="surrogate", key=KEY).text == (
        f"In {day}.\n{named}: CT. {day} {named} OBR|{MOVED:%Y%m%d}****|{MOVED:%Y%m%d}******-0500|"
    )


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
        ("hl7_time", "20240717083000-0500", f"{MOVED:%Y%m%d}083000-0500"),
        ("admit", "20240717", f"{MOVED:%Y%m%d}"),
        ("discharged", 20240717, int(f"{MOVED:%Y%m%d}")),
        ("file", "scan_20240717.pdf", f"scan_{MOVED:%Y%m%d}.pdf"),
        ("ADMITDT", "07172024", f"{MOVED:%m%d%Y}"),
        ("svc6_date", "071724", f"{MOVED:%m%d%y}"),
        ("svc6_date", 71724, int(f"{MOVED:%m%d%y}")),
        ("svc6_date", "070824", "******"),
        ("dose_month", "202407", f"{datetime.date(2024, 7, 15) + DAYS:%Y%m}"),
        ("a", "Wed Jul 17 08:30:00 2024", f"{MOVED:%a %b} {MOVED.day} 08:30:00 {MOVED.year}"),
        ("a", "Wed Jul 17 08:30:00 UTC 2024", f"{MOVED:%a %b} {MOVED.day} 08:30:00 UTC {MOVED.year}"),
        ("a", "Wed, 17 Jul 2024 08:30:00 GMT", f"{MOVED:%a}, {MOVED.day} {MOVED:%b %Y} 08:30:00 GMT"),
        ("a", "17-JUL-2024 08.30.00.000000 AM", f"{MOVED:%d-%b-%Y} 08.30.00.000000 AM".upper()),
        ("a", "17.07.2024 08.30.00.000", f"{MOVED:%d.%m.%Y} 08.30.00.000"),
        ("a", "17.07.2024-08.07.24", f"{MOVED:%d.%m.%Y}-********"),
        ("admitted", 45490, 45490 + DAYS.days),
        ("dose", "5/20/40", "*******"),
        ("age", "97", "**"),
        ("PatientAge", 97.5, None),
        ("age_at_admission", "097Y", "****"),
        ("age_days", 35_000, None),
    ],
)
def test_a_kept_date_moves_with_the_patients(column, cell, moved):
    assert KeptDates(SHIFT, column).moved(cell, "p") == moved


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("ward", "2024"),
        ("visit_id", 20240717),
        ("visit", 20241317),
        ("ratio", 0.20240717),
        ("birthweight_g", 2010),
        ("runtime", 12000),
        ("response_time", "12000"),
        ("start_time", "1930"),
        ("start_time", "083012"),
        ("units_per_day", "2"),
        ("age", 89),
        ("age", "120 days"),
        ("age_months", 97),
        ("dosage", 100),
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
