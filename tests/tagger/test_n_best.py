"""A tagger's n-best labellings, marginals, pinned labels and spans, and readable weights."""

import numpy as np
import pytest

import seqlab
from seqlab import CRF, DataError, Document, ModelError, Span, Template

TEXT = "She has a red rash today. He has a fever. They have none."


def notes():
    return [Document(TEXT, [Span(10, 18, "X"), Span(35, 40, "Y")])] * 5


def columns(tmp_path, content):
    (tmp_path / "train.conll").write_text(content)
    return seqlab.read(tmp_path / "train.conll")


@pytest.fixture(scope="module")
def blank():
    """O, B-X and I-X, with every weight 0."""
    documents = [Document("a b", [Span(0, 3, "X")])]
    return seqlab.train(documents, learner=CRF(max_iterations=0), scheme="bio", keep_rare=True)


@pytest.fixture(scope="module", params=["bio", "bioes"])
def tagger(request):
    return seqlab.train(notes(), learner=CRF(c2=0.3), scheme=request.param, keep_rare=True)


def test_only_legal_paths_are_listed(blank):
    found = blank.n_best(["a", "b"], 10)
    assert sorted(" ".join(one.labels) for one in found) == ["B-X B-X", "B-X I-X", "B-X O", "O B-X", "O O"]
    assert [one.probability for one in found] == pytest.approx([0.2] * 5)
    assert blank.marginals(["a", "b"]) == pytest.approx(np.array([[0.4, 0.6, 0], [0.4, 0.4, 0.2]]))


def test_pinned_and_ruled_out_labels(blank):
    assert blank.n_best(["a", "b"], 10, pinned={1: "I-X"}) == [(["B-X", "I-X"], pytest.approx(1), 0)]
    assert blank.marginals(["a", "b"], ruled_out={0: "B-X", 1: ["O"]}).round(5).tolist() == [
        [1, 0, 0],
        [0, 1, 0],
    ]
    assert blank.tag_tokens([["a"], [], ["a", "b"]], pinned=[None, {}, {1: "I-X"}]) == [
        ["O"],
        [],
        ["B-X", "I-X"],
    ]
    with pytest.raises(DataError, match="sequence 1, token 0"):
        blank.tag_tokens([["a"], ["a", "b"]], pinned=[None, {0: "I-X"}])


@pytest.mark.parametrize("pinned", [{2: "O"}, {-1: "O"}, {"Quorvin": "O"}, {0: "Quorvin"}, {0: []}, ["O", "O"]])
def test_bad_pins(blank, pinned):
    with pytest.raises(DataError, match="sequence 0") as raised:
        blank.n_best(["a", "b"], 1, pinned=pinned)
    assert "Quorvin" not in str(raised.value)


def test_pins_for_another_number_of_sentences(blank):
    for pinned in ([None, None], {0: "O"}):
        with pytest.raises(DataError, match="each of 1 sequences"):
            blank.tag_tokens([["a"]], pinned=pinned)


def test_no_tokens(blank):
    assert blank.n_best([], 3) == [([], 1, 0)]
    assert blank.marginals([]).shape == (0, 3)


def test_the_first_of_n_best_is_the_tagging(tagger):
    for tokens in tagger.tokenizer.sentences(TEXT):
        found = tagger.n_best(tokens, 4)
        assert found[0].labels == tagger.tag_tokens([tokens])[0]
        assert found[0].probability > found[1].probability >= found[3].probability


def test_a_pin_that_agrees_changes_no_span(tagger):
    text = TEXT.replace("red", "😀")
    free = tagger.tag(text, confidence=True)
    held = tagger.tag(text, confidence=True, pinned=[Span(len(text) - 5, len(text), "O")])
    assert [(span, span.text) for span in held] == [(span, span.text) for span in free] != []
    assert [span.confidence for span in held] == pytest.approx([span.confidence for span in free], abs=1e-4)


@pytest.mark.parametrize(
    ("pinned", "expected"),
    [
        ([Span(1, 2, "Y")], [("She", "Y"), ("red rash", "X"), ("fever", "Y")]),
        ([Span(14, 18, "X"), Span(10, 13, "X")], [("red", "X"), ("rash", "X"), ("fever", "Y")]),
        ([Span(10, 40, "O")], []),
        ([Span(19, 28, "Y")], [("red rash", "X"), ("today. He", "Y"), ("fever", "Y")]),
    ],
)
def test_pinned_spans(tagger, pinned, expected):
    found = tagger.tag(TEXT, pinned=iter(pinned))
    assert [(span.text, span.label) for span in found] == expected


def test_a_pinned_span_is_certain_and_is_not_prolonged(blank):
    [span] = blank.tag("a b", pinned=[Span(0, 1, "X")], confidence=True)
    assert (span.text, span.confidence) == ("a", pytest.approx(1))


@pytest.mark.parametrize(
    ("pinned", "message"),
    [
        ([Span(0, 99, "X")], "inside the text"),
        ([Span(0, 3, "Z")], "needs one of the labels"),
        ([Span(3, 4, "X")], "covers no token"),
        ([Span(0, 1, "X"), Span(2, 7, "Y")], "shares a token"),
    ],
)
def test_bad_pinned_spans(tagger, pinned, message):
    with pytest.raises(DataError, match=message):
        tagger.tag(TEXT, pinned=pinned)


def test_a_span_that_plain_labels_cannot_spell(tmp_path):
    tagger = seqlab.train(columns(tmp_path, "a DET\nrash NOUN\n"), keep_rare=True)
    with pytest.raises(DataError, match="cannot spell"):
        tagger.tag("a rash", pinned=[Span(0, 6, "NOUN")])


@pytest.mark.parametrize("transition_line", ["", "B01:%x[0,0]\n"])
def test_a_template_model(tmp_path, transition_line):
    (tmp_path / "template").write_text("U00:%x[0,0]\nB\n" + transition_line)
    documents = columns(tmp_path, "a O\nred I-X\nrash I-X\nfever B-X\n")
    tagger = seqlab.train(documents, features=Template.read(tmp_path / "template"), keep_rare=True)
    words = ["a", "red", "rash", "unseen"]
    best = tagger.n_best(words, 1)[0]
    assert [best.labels] == tagger.tag_tokens([words])

    path = [tagger.labels.index(label) for label in best.labels]
    weights = tagger.weights(f"U00:{word}" for word in words)
    assert not weights[3].any()
    plain_score = weights[range(4), path].sum() + tagger.transitions[path[:-1], path[1:]].sum()
    assert (best.score == pytest.approx(plain_score)) == (not transition_line)

    held = tagger.tag("a red rash fever", pinned=[Span(2, 5, "X")])
    assert Span(2, 5, "X") in held


def test_built_in_features_have_no_attributes(blank):
    with pytest.raises(ModelError, match="template"):
        blank.weights(["U00:a"])
