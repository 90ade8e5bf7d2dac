"""Identifiers that are hidden whatever a model has learned, and notes that cannot be read."""

import base64
import random

import pytest

import seqlab
from seqlab.deid import RedactionError, redact


def hidden(text, **options):
    return redact(text, allow_empty=True, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to a.vole+x@mail.example.org.", "Write to [EMAIL]."),
        ("<o'neil&#64;example.co.uk>", "<[EMAIL]>"),
        ("(https://portal.example.org/u/4471?a=b), www.example.es.", "([URL]), [URL]."),
        ("see portal.example.org/u/4471 now", "see [URL] now"),
        ("from 203.0.113.7, or 2001:db8::7.", "from [IPADDR], or [IPADDR]."),
        ("(617) 555-0134, 617.555.0134 x12, 1-617-555-0134", "[PHONE], [PHONE], [PHONE]"),
        ("+1 617 555 0134; 6175550134; 617/555-0134; 617\u2013555\u20130134", "[PHONE]; [PHONE]; [PHONE]; [PHONE]"),
        ("020 7946 0958, 07700 900123 or +44 (0)20 7946 0958", "[PHONE], [PHONE] or [PHONE]"),
        ("al teléfono 619 555 014. 电话１３８００１３８０００", "al teléfono [PHONE]. 电话[PHONE]"),
        ("523-44-9187, 523 44 9187, SSN confirmed as 523449188", "[SSN], [SSN], SSN confirmed as [SSN]"),
        ("1EG4-TE5-MK73, 1eg4te5mk73, Medicare 523-44-9187A", "[HEALTHPLAN], [HEALTHPLAN], Medicare [HEALTHPLAN]"),
        ("NHS no. 943 476 5918; born 1980 943 476 5919", "NHS no. [IDNUM]; born 1980 [IDNUM]"),
        (
            "a 95-year-old, 101 y/o, 90yo, 93 yrs, de 94 años",
            "a [AGE]-year-old, [AGE] y/o, [AGE]yo, [AGE] yrs, de [AGE] años",
        ),
        (
            "Age: 97. She is 92. Died at 103, in her late 90s",
            "Age: [AGE]. She is [AGE]. Died at [AGE], in her late [AGE]s",
        ),
        ("92M with falls. 98F with cough", "[AGE]M with falls. [AGE]F with cough"),
        ("ninety-four years old; her 100th birthday", "[AGE] years old; her [AGE]th birthday"),
        ("Rang (617) 555-0134, then 555-0134.", "Rang [PHONE], then [PHONE]."),
        ("^PRN^PH^^1^617^5550134, (212) 5550135, 415-5550136", "^PRN^PH^^1^[PHONE], [PHONE], [PHONE]"),
        ("Soc Sec 523449187", "Soc Sec [SSN]"),
        ("<td>Tel</td> <td>91 555 01 34</td>", "<td>Tel</td> <td>[PHONE]</td>"),
        ("NHS no.      :   943 476 5918", "NHS no.      :   [IDNUM]"),
    ],
)
def test_a_fixed_form_is_hidden(text, expected):
    assert hidden(text) == expected
    assert hidden(text, fixed_forms=False) == text


@pytest.mark.parametrize(
    "text",
    [
        "An 89-year-old, 100 pack-years, 95 years ago, age 95 days, 1.95 years.",
        "Temp 98F, BP 120/80, 98F, HR in the 90s, sat 95%, glucose 100, she is 95 on room air.",
        "Fever of 101F with chills. Metoprolol 100 mg, 90 y 100 mg, walked 100 M.",
        "Pulse 72 74 80 76 78 81 79 75. Output 300 250 1200 400. Raise to 250-500-1000 mg.",
        "Results 884 (537) 1037 and 227.51 (2847.64), at 0600 1400 2200, on 01-02-2023 10:30.",
        "EC 1.1.1.1, version 2.4.1.7, 1.2.3.4.5, 300.1.2.3, BCR::ABL1, 12:30:45, q4h@10.30, pain.Net loss",
        "Call on 12-03-2024 or dial 555-0134. Platelets 150000, code 386661006, pi 3.1415926535.",
        "Pt was turned 90 degrees. Sats 95%@RA.Denies pain. Pt called 03-02-2024 1430. ABG PH 7.41 38 102 24",
        "Looks her stated age, pulse: 100. Age 45 weight: 100. Vitals: 98F P 72. Pt walked 100m with a frame.",
        "Has a fever of 101F with chills. Sodium, 120, low. Dose 100/m2. Range 100-1000000. Age >90 is a risk.",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert hidden(text) == text


@pytest.mark.parametrize(
    "form",
    [
        *("Age:   {}", "Age          : {}", "Age | {}", '"age": {}', "**Age:** {}", "Age    {} M"),
        *("<b>Age:</b> {}", '<td>Age</td>\n  <td class="value">{}</td>'),
        *("Age/Sex: {}/F", "Age/Sex: {} F", "Age/Gender: {} / Female", "Sex/Age: F/{}", "Vole {}/F"),
        *("Age at admission: {}", "Age at death was {}", "Age (years) {}", '"age_in_years": {}'),
        *("HPI: {}F s/p fall", "HPI: {}F p/w SOB", "HPI: {}F c/o SOB", "This is a frail {}F with CHF"),
        *("{}m with chf", "{} y male", "She is {} and lives alone.", "Her mother is now {}."),
        *("Ann Vole, {}, was seen.", "Mrs. Vole, {}, fell."),
    ],
)
def test_an_age_is_hidden_only_past_89(form):
    assert hidden(form.format(92)) == hidden(form.format(97)) == form.format("[AGE]")
    assert hidden(form.format(89)) == form.format(89)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ALT 212 340 1105, then 212 340 1105 900", "ALT [PHONE], then [PHONE] 900"),
        ("Platelets\t250\t300\t1200", "Platelets\t[PHONE]"),
        ("Troponin\n245\n560\n1200", "Troponin\n[PHONE]"),
        ("Glucose 210 245 1100. Output 350 40 1250", "Glucose [IDNUM]. Output [SSN]"),
        ("Home 617 555 0134", "Home [PHONE]"),
        ("No pain@rest.Denies cough", "No [EMAIL] cough"),
    ],
)
def test_what_may_be_something_else_gets_no_surrogate(text, expected):
    assert hidden(seqlab.Document(text, group="p"), mode="surrogate", key=b"0123456789abcdef").text == expected


@pytest.mark.parametrize("text", ["Tel 617 555 0134", "+1 617 555 0134", "617-555-0134", "ann@Example.Org"])
def test_what_is_named_or_punctuated_gets_a_surrogate(text):
    new = hidden(seqlab.Document(text, group="p"), mode="surrogate", key=b"0123456789abcdef").text
    assert new != text and "[" not in new


def test_a_model_that_never_saw_them_hides_them_too(tagger):
    text = "The patient is a 95-year-old man. SSN 523-44-9187, https://portal.example.org/u/4471 from 203.0.113.7."
    for model in (tagger, seqlab.pretrained("en-disease-chemical")):
        assert not any(value in redact(text, model) for value in ("95", "9187", "example", "113"))


TEXT = b"Ann Vole was seen today by Dr Quorvin for her asthma, and will come again in a week. "


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\ufeff{\\rtf1\\ansi Ann Vole\\par}", "RTF"),
        ("OBX|1|FT|||{\\E\\rtf1 Ann Vole}", "RTF"),
        (base64.b64encode(TEXT[:23]).decode() + "\n", "base64"),
        (base64.b64encode(TEXT.decode().encode("utf-16")).decode(), "base64"),
        (base64.encodebytes(TEXT).decode().replace("\n", "\r\n"), "base64"),
        ("Report attached:\n" + base64.encodebytes(random.Random(0).randbytes(400)).decode() + "End.", "base64"),
    ],
)
def test_an_encoded_note_fails(tagger, text, cause):
    with pytest.raises(RedactionError, match=cause) as caught:
        redact(["Seen today.", text], tagger)
    assert caught.value.documents == ["Seen today."] and "Vole" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    ["NoKnownDrugAllergies", "Sequence " + "ACGT" * 100, "Hash " + "9f86d081" * 32, "Ann\nBob\nCal\n" * 40, "{rtf}"],
)
def test_other_long_words_are_not_taken_for_base64(text):
    assert hidden(text) == text
