import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqlab.schemes import chunks_of, encode


def chunks(labels, ends=None, **options):
    labels = labels.split()
    first, stop, types = chunks_of(labels, np.array(ends or [len(labels)], np.uint32), **options)
    return " ".join(f"{kind}:{a}-{b}" for a, b, kind in zip(first, stop, types, strict=True))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("B-X I-X B-X O I-X I-Y", "X:0-2 X:2-3 X:4-5 Y:5-6"),
        ("S-X S-X B-X E-X I-X E-X E-X", "X:0-1 X:1-2 X:2-4 X:4-6 X:6-7"),
        ("U-X B-X I-X L-X B-X M-X E-X", "X:0-1 X:1-4 X:4-7"),
        ("B-a-b I-a-b", "a-b:0-2"),
        ("b-x i-x o B_Y I_Y", "x:0-2 Y:3-5"),
        ("B I O B", "_:0-2 _:3-4"),
        ("NOUN NOUN O -LRB-", "NOUN:0-1 NOUN:1-2 -LRB-:3-4"),
        ("N S I e-mail", "N:0-1 S:1-2 I:2-3 e-mail:3-4"),
        ("B M", "B:0-1 M:1-2"),
    ],
)
def test_reading(labels, expected):
    assert chunks(labels) == expected


def test_a_sentence_ends_a_span():
    assert chunks("B-X I-X I-X", [2, 3]) == "X:0-2 X:2-3"


def test_strict_reading_drops_what_is_ill_formed():
    assert chunks("I-X I-X B-X I-Y", strict="bio") == "X:2-3"
    assert chunks("B-X O B-X E-X I-X E-X S-X", strict="bioes") == "X:2-4 X:6-7"


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("iob2", "B-X I-X I-X B-X B-Y O"),
        ("bieso", "B-X I-X E-X S-X S-Y O"),
        ("bilou", "B-X I-X L-X U-X U-Y O"),
        ("iob1", "I-X I-X I-X B-X I-Y O"),
        ("plain", "X X X X Y O"),
    ],
)
def test_writing(scheme, expected):
    ends = np.array([6], np.uint32)
    assert encode(chunks_of(["B-X", "I-X", "I-X", "B-X", "B-Y", "O"], ends), ends, scheme) == expected.split()


@given(
    st.lists(st.lists(st.sampled_from(["O", "B-X", "I-X", "E-X", "S-Y", "I-Y"]), min_size=1), max_size=3),
    st.sampled_from(["bio", "bioes", "bilou", "iob1"]),
)
def test_every_scheme_spells_the_same_spans(sentences, scheme):
    ends = np.cumsum([len(sentence) for sentence in sentences]).astype(np.uint32)
    spans = chunks_of([label for sentence in sentences for label in sentence], ends)
    assert list(map(list, chunks_of(encode(spans, ends, scheme), ends))) == list(map(list, spans))
