from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import maximum_bipartite_matching

from seqlab import DataError, Document, Span, evaluate
from seqlab.scoring import Score, evaluate_labels

SPANS = st.lists(
    st.builds(
        lambda at, size, label: Span(at, at + size, label), st.integers(0, 8), st.integers(1, 6), st.sampled_from("XY")
    ),
    max_size=8,
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("scheme", "prefixes"), [("IOB2", "BI"), ("IOBES", "BIES"), ("BILOU", "BILU"), (None, "BIES")])
def test_random_labels_score_as_in_seqeval(scheme, prefixes):
    metrics, schemes = pytest.importorskip("seqeval.metrics"), pytest.importorskip("seqeval.scheme")
    random = np.random.default_rng(0)
    for _ in range(60):
        used = [prefix for prefix in prefixes if random.random() < 0.9]
        labels = ["O", *(f"{prefix}-{kind}" for prefix in used for kind in ("X", "Y-Z"))]
        gold = [["B-X", *random.choice(labels, size).tolist()] for size in random.integers(0, 12, 20)]
        gold[0] = [{"BI": "B", "BILU": "U"}.get(prefixes, "S") + "-X"]
        predicted = [[label if random.random() < 0.8 else str(random.choice(labels)) for label in row] for row in gold]
        strict = {"mode": "strict", "scheme": getattr(schemes, scheme)} if scheme else {}
        theirs = metrics.classification_report(gold, predicted, output_dict=True, **strict)
        ours = evaluate_labels(gold, predicted, criterion="seqeval-strict" if scheme else "exact", scheme=scheme)
        assert ours.labels.keys() == {name for name in theirs if not name.endswith(" avg")}
        for name, score in [*ours.labels.items(), ("micro avg", ours)]:
            assert [score.precision, score.recall, score.f1, score.gold] == pytest.approx(list(theirs[name].values()))


@given(st.lists(st.tuples(SPANS, SPANS), min_size=1, max_size=3))
def test_exact_matches_each_span_once(pairs):
    gold, predicted = ([Document("x" * 14, pair[side], id=str(n)) for n, pair in enumerate(pairs)] for side in (0, 1))
    both = sum((Counter(a) & Counter(b) for a, b in pairs), Counter())
    for label, score in evaluate(gold, predicted).labels.items():
        assert score.correct == score.found == sum(count for span, count in both.items() if span.label == label)


@pytest.mark.parametrize(
    ("criterion", "fits"),
    [
        ("span", lambda a, b: True),
        ("inexact", lambda a, b: a.label == b.label),
        ("relaxed", lambda a, b: a.label == b.label and a.start == b.start and abs(a.end - b.end) <= 2),
    ],
)
@given(gold=SPANS, predicted=SPANS)
def test_clean_criteria_make_as_many_pairs_as_there_can_be(criterion, fits, gold, predicted):
    edges = np.zeros((9, 9), bool)
    for (i, a), (j, b) in ((a, b) for a in enumerate(gold) for b in enumerate(predicted)):
        edges[i, j] = a.start < b.end and b.start < a.end and fits(a, b)
    result = evaluate([Document("x" * 14, gold)], [Document("x" * 14, predicted)], criterion=criterion)
    assert result.correct == result.found == (maximum_bipartite_matching(csr_matrix(edges)) >= 0).sum()


def test_breakdown_by_length_and_by_what_training_saw(scored):
    text, training = "knee pain, rash, RED  eye", [Document("Red eye", [Span(0, 7, "P")])]
    gold, predicted = [(0, 9, "P"), (11, 15, "P"), (17, 25, "P")], [(5, 9, "P"), (11, 15, "P"), (17, 25, "P")]
    result = scored("exact", text, gold, predicted, training=training)
    assert result.parts == {
        "single-word": Score(1, 2, 1),
        "multi-word": Score(2, 1, 1),
        "seen": Score(1, 1, 1),
        "unseen": Score(2, 2, 1),
    }
    inexact = scored("inexact", text, gold, predicted, breakdown=True)
    assert inexact.parts == {"single-word": Score(1, 2, 2, 1), "multi-word": Score(2, 1, 1, 2)}
    assert "found" in str(inexact) and "found" not in str(result)


def test_label_lists_must_have_one_shape():
    with pytest.raises(DataError, match="sentence 0 has 1 gold labels but 2"):
        evaluate_labels([["A"], ["B", "B"]], [["A", "B"], ["B"]])
    with pytest.raises(TypeError, match="for each sentence"):
        evaluate_labels(["O"], ["O"])
