import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqlab
from model_parts import feature_hits
from seqlab import DataError, Document, Features, Span, Tokenizer
from seqlab._core import features as core
from seqlab.models.feature_sets import VIEWS, TextFeatures
from seqlab.patterns import IDENTIFIERS, listed, parse
from seqlab.presets import PRESETS
from seqlab.reference import patterns as reference
from seqlab.reference.hashing import WORD, hash_text, mix
from seqlab.training_set.featurize import settled_options
from seqlab.training_set.recipe import Needs, Recipe


def column(view, text, patterns=None, tokenizer=None):
    """What a stage gives each token, and the tokens."""
    features = TextFeatures(words=[], conjunctions=[[(view, 0)]], patterns=listed(patterns or {}), mask_numbers=False)
    bounds, ends = (tokenizer or Tokenizer()).split(text)[:2]
    name = mix(mix(1, VIEWS.index(view)), 0)
    values = [0] * len(bounds)
    for row, _, _, key, _ in feature_hits(features, core.Table(text, bounds, ends, (), True)):
        values[row] = key ^ (name << 23 | name >> 41) % WORD
    return values, bounds.tolist()


def matched(text, patterns=IDENTIFIERS):
    values, bounds = column("pattern", text, patterns)
    meanings = {mix(hash_text(name), place): (name, place) for name in patterns for place in range(4)}
    marks = [(*meanings[value], *pair) for value, pair in zip(values, bounds, strict=True) if value]
    starts, ends = [mark for mark in marks if mark[1] & 1], [mark for mark in marks if mark[1] & 2]
    return [(first[0], text[first[2] : last[3]]) for first, last in zip(starts, ends, strict=True)]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        (
            "date",
            ["4/16/91", "2031-03-01", "16.04.1991", "03/2031", "12 de\nmarzo de 2031", "30-MAR-04", "May 3rd, 2031"],
        ),
        ("phone", ["(555) 123-4567", "555-123-4567", "+34 91 336 87 85", "948 255 400", "619128686"]),
        ("email", ["ann.vole_2@mail.example.org", "GARCÍA@EXAMPLE.ES"]),
        ("url", ["https://example.org/a?b=1", "www.example.org/ann", "192.0.2.17"]),
        ("postcode", ["28029", "12345-6789", "E-28015", "SW1A 1AA"]),
        ("record", ["4471123", "MRN-447112", "28 28 57430", "123-45-6789", "12345678Z"]),
        ("age", ["34 years", "tres años"]),
    ],
)
def test_the_built_in_patterns(name, values):
    for value in values:
        assert matched(f"see {value}. Then BP 120/80, 1.5 mg") == [(name, value)]


STEPS = ["digits", "digits{2}", "digits{1,3}", "letters", "letters{2,}", "space", "-", "a|é|-", r"\+", "12|space"]
PATTERN = st.lists(
    st.tuples(st.sampled_from(STEPS), st.sampled_from(["", "", "?", "+", "*"])).map("".join), min_size=1, max_size=5
)
TEXT = st.lists(
    st.sampled_from([*"aA1-+: ", " ", "12", "É", "e\u0301", "bc", "Name", "\n\n", ". ", "王"]), max_size=30
).map("".join)


@settings(max_examples=150)
@given(TEXT, st.lists(PATTERN, min_size=1, max_size=25), st.sampled_from([(), ("alphanumeric", "hyphens")]))
def test_matches_are_those_of_the_reference(text, written, joins):
    patterns = {f"p{at}": " ".join(steps) for at, steps in enumerate(written) if any(s[-1] not in "?*" for s in steps)}
    patterns = patterns or {"p": "digits"}
    values, bounds = column("pattern", text, patterns, Tokenizer(joins=joins))
    expected, before, after = ([0] * len(bounds) for _ in range(3))
    done = 0
    for first, stop, name in reference.matches(text, bounds, [(name, parse(one)) for name, one in patterns.items()]):
        expected[first:stop] = [
            mix(hash_text(name), (row == first) + 2 * (row == stop - 1)) for row in range(first, stop)
        ]
        for row in range(len(bounds)):
            before[row] = hash_text(name) if 0 <= row - stop < 10 else before[row]
            after[row] = hash_text(name) if max(done, first - 10) <= row < first else after[row]
        done = stop
    assert values == expected
    assert [column(f"pattern_{side}", text, patterns, Tokenizer(joins=joins))[0] for side in ("before", "after")] == [
        before,
        after,
    ]


@settings(max_examples=150)
@given(TEXT)
def test_fields_are_those_of_the_reference(text):
    expected = [
        [hash_text(label) if label else 0 for label in pair] for pair in reference.fields(Tokenizer().sentences(text))
    ]
    assert [*map(list, zip(column("field", text)[0], column("echo", text)[0], strict=True))] == expected


def test_a_later_mention_echoes_its_field_in_any_letter_case():
    values, _ = column("echo", "Name: Ann Quorvin\n\nWe saw QUORVIN")
    assert values == [0] * 6 + [hash_text("name")]


def test_sentences_in_one_case_are_marked():
    values, _ = column("one_case", "Ann is\n\nANN IS\n\nann is\n\n12")
    assert values[:2] == [0, 0] and values[6] == 0 and len({*values}) == 3 and values[2] == values[3]


def test_a_pattern_of_your_own_finds_what_words_cannot():
    def note(number, size):
        code = f"K-{number}-" + "-".join("7" * size)
        return Document(f"see {code} now", [Span(4, 4 + len(code), "ID")] * (size == 5), id=str(number))

    documents = [note(number, 5 + number % 2) for number in range(10, 40)]
    pattern = "k - digits" + " - digits{1}" * 5
    features = Features(window=0, patterns={"five": pattern, "six": pattern + " - digits{1}"})
    tagger = seqlab.load(seqlab.train(documents, features=features).to_bytes())
    assert [tagger.tag(note(77, size).text) for size in (5, 6)] == [note(77, 5).spans, []]


def test_your_patterns_add_to_the_presets():
    recipe = Recipe(Features(patterns={"record": "digits{5}", "bed": "bed digits"}), preset=PRESETS["deid"])
    patterns = settled_options(recipe, Needs()).patterns
    assert matched("12345 bed7 4471123 1/2/2031", patterns) == [
        ("record", "12345"),
        ("bed", "bed7"),
        ("record", "4471123"),
        ("date", "1/2/2031"),
    ]


@pytest.mark.parametrize(
    "pattern", ["", "digits?", "MRN-digits", "digits{3,2}", "digits{0}", "a||b", "a\\", r"\d{3}", "- " * 65, "\udcfc"]
)
def test_a_wrong_pattern_is_refused(pattern):
    with pytest.raises(DataError, match="the pattern for 'mine'"):
        listed({"mine": pattern})
