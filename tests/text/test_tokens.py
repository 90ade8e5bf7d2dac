import numpy as np
import pytest

from seqlab import Tokenizer


def tokens(text, **options):
    return [word for sentence in Tokenizer(**options).sentences(text) for word in sentence]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4/16/91CPT Code:", "4 / 16 / 91 CPT Code :"),
        ("BP 120/80 (q.d.).", "BP 120 / 80 ( q . d . ) ."),
        ("mRNA McDonald Ibáñez", "mRNA McDonald Ibáñez"),
        ("Iba\u0301n\u0303ez हिन्दी", "Iba\u0301n\u0303ez हिन्दी"),
        ("服用aspirin药", "服 用 aspirin 药"),
        ("\ufeffa\u200bb\u2005c\xa0d\0e\u200df", "a\u200bb c d e\u200df"),
        ("a👩🏽\u200d⚕\ufe0f😀🇪🇸🇫🇷1\ufe0f\u20e3", "a 👩🏽\u200d⚕\ufe0f 😀 🇪🇸 🇫🇷 1\ufe0f\u20e3"),
        ("a\udc80\udc80b", "a \udc80 \udc80 b"),
    ],
)
def test_clinical_tokens(text, expected):
    assert tokens(text) == expected.split(" ")


def test_liu2017_cuts_where_the_kind_changes_and_after_every_stop():
    assert Tokenizer("liu2017").sentences("4/16/91CPT Code:-- Dr. Li (1.5%).\nok\nthen?)") == [
        ["4", "/", "16", "/", "91", "CPT", "Code", ":--", "Dr", "."],
        ["Li", "(", "1", "."],
        ["5", "%)."],
        ["ok"],
        ["then", "?"],
        [")"],
    ]


@pytest.mark.parametrize(
    ("join", "text", "expected"),
    [
        ("alphanumeric", "BRCA1-2b", "BRCA1 - 2b"),
        ("numbers", "1.8, 1,000 at 10:30. a.1", "1.8 , 1,000 at 10:30 . a . 1"),
        ("dates", "4/16/91 120/80", "4/16/91 120 / 80"),
        ("hyphens", "well-known -1 a--b", "well-known - 1 a - - b"),
        ("slashes", "mg/dl /a", "mg/dl / a"),
        ("ampersands", "AT&T & co", "AT&T & co"),
        ("apostrophes", "O'Brien's 'a'", "O'Brien's ' a '"),
        ("clitics", "don't, HE’S we'll O'Shea", "do n't , HE ’S we 'll O ' Shea"),
        ("abbreviations", "Mr. J. Li, U.S. head, left the U.S.", "Mr. J. Li , U.S. head , left the U.S ."),
        ("runs", "``a--b...'' c?!))", "`` a -- b ... '' c ?! ) )"),
        ("addresses", "(a.b@c.org), http://c.org/a?b=1.", "( a.b@c.org ) , http://c.org/a?b=1 ."),
    ],
)
def test_joins(join, text, expected):
    assert tokens(text, joins=[join]) == expected.split(" ")


@pytest.mark.parametrize(("prefix", "bounds"), [("", [6, 9]), ("\ufeff", [7, 10])])
def test_offsets_count_code_points_of_the_text_as_given(prefix, bounds):
    assert Tokenizer().split(prefix + "Hi\r\n😀 Ann").bounds[-1].tolist() == bounds


@pytest.mark.parametrize("text", ["", " \r\n\ufeff\t"])
def test_text_without_tokens_has_no_sentences(text):
    split = Tokenizer().split(text)
    assert (split.bounds.shape, split.sentence_ends.shape) == ((0, 2), (0,))
    assert Tokenizer().sentences(text) == []


def test_a_10_mb_line_is_cut_at_blanks():
    split = Tokenizer().split("abcd-efgh " * 1_000_000)
    assert split.sentence_ends[-1] == len(split.bounds) == 3_000_000
    assert set(np.diff(split.sentence_ends[:-1], prepend=0).tolist()) == {9_999}


@pytest.mark.parametrize(("size", "ends"), [(10_000, [10_000]), (20_001, [10_000, 20_000, 20_001])])
def test_a_long_sentence_without_blanks_is_cut_at_the_limit(size, ends):
    assert Tokenizer().split("药" * size).sentence_ends.tolist() == ends
