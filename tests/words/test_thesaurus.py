"""Random indexing and the search for neighbours against brute force."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqlab import DataError
from seqlab.reference import words as reference
from seqlab.words import Thesaurus, thesaurus

KINDS = [[f"{kind}{letter}{other}" for letter in "abcde" for other in "abcde"] for kind in ("det", "noun", "verb")]


def text(size):
    draw = random.Random(0)
    return " ".join(draw.choice(KINDS[at % 3]) for at in range(size))


def check_search(found):
    assert found.cosines == pytest.approx(
        reference.nearest_cosines(found.vectors.astype(float), found.cosines.shape[1]), abs=1e-4
    )
    for word, cosines in zip(found, found.cosines, strict=True):
        own, others = found.words.index(word), [found.words.index(other) for other in found[word]]
        assert own not in others and len(set(others)) == len(others)
        assert found.vectors[others] @ found.vectors[own] == pytest.approx(cosines[: len(others)], abs=1e-4)


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from("aaabbcdefghijk"), min_size=1, max_size=50).map(lambda words: [*words, words[0]]),
    st.fixed_dictionaries(
        {
            "dimension": st.sampled_from([4, 17, 200]),
            "window": st.integers(1, 3),
            "non_zeros": st.integers(1, 4),
            "weighting": st.sampled_from(["log", "ppmi"]),
            "seed": st.integers(0, 9),
        }
    ),
)
def test_random_indexing(words, options):
    found = thesaurus([" ".join(words)], neighbours=3, min_count=2, keep_rare=True, **options)
    assert found.vectors == pytest.approx(reference.random_indexing(words, found.words, **options), abs=1e-3)
    check_search(found)


@pytest.mark.parametrize("method", ["random-indexing", "hal", "cca"])
def test_each_method_finds_words_of_one_kind_on_any_number_of_threads(method):
    options = {"method": method, "window": 1, "dimension": 300 if method == "random-indexing" else 3, "keep_rare": True}
    found = thesaurus([text(30_000)], **options)
    check_search(found)
    for kind in KINDS:
        assert all(len(found[word]) == 20 and set(found[word]) < set(kind) for word in kind)
    assert dict(thesaurus([text(30_000)], threads=3, **options)) == dict(found)


@pytest.mark.parametrize("method", ["random-indexing", "hal", "cca"])
@pytest.mark.parametrize("words", ["a", "a b", "a b c b"])
def test_fewer_words_than_dimensions(method, words):
    assert set(thesaurus([words], method=method, min_count=1, keep_rare=True)) == set(words.split())


def test_the_file(tmp_path):
    found = thesaurus([f"{text(900)} {number}" for number in range(3)])
    found.save(tmp_path / "thesaurus")
    saved = (tmp_path / "thesaurus").read_bytes()
    (tmp_path / "windows").write_bytes(b"\xef\xbb\xbf" + saved.replace(b"\n", b"\t\r\n\r\n"))
    for name in ("thesaurus", "windows"):
        again = Thesaurus.read(tmp_path / name)
        assert dict(again) == dict(found) and again.private
    (tmp_path / "twice").write_text("a\tb\nb\ta\na\tc\n")
    with pytest.raises(DataError, match="twice:3: "):
        Thesaurus.read(tmp_path / "twice")
