import pickle

import numpy as np
import pytest

from seqlab import DataError, Document, Span
from seqlab.document import Tokens


@pytest.fixture
def labelled():
    tokens = Tokens(np.array([[0, 1], [2, 3]], np.uint32), np.array([2], np.uint32), (), ["B-X", "I-X"])
    return Document("a b", id="d", tokens=tokens)


def test_labels_spell_the_spans_only_when_asked(labelled):
    relabelled = labelled.with_labels(["N", "N"]).replace(group="p")
    assert not relabelled.spans_made
    assert pickle.loads(pickle.dumps(relabelled)).spans == [Span(0, 1, "N"), Span(2, 3, "N")]
    assert (relabelled.id, labelled.spans) == ("d", [Span(0, 3, "X")])
    assert labelled.with_labels(["O", "O"]).spans == []


def test_new_spans_outdate_the_labels(labelled):
    assert labelled.replace(spans=[]).spans == []
    labelled.spans.clear()
    assert labelled.labels is None and labelled.replace(id="e").spans == []


def test_labels_must_fit_the_tokens(labelled):
    with pytest.raises(DataError, match="2 tokens but 1 labels"):
        labelled.with_labels(["O"])
    with pytest.raises(DataError, match="no tokens"):
        Document("a").with_labels(["O"])
