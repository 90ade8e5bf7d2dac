import pytest

import invented_notes
import seqlab
from seqlab import Document, Span


@pytest.fixture
def note():
    """note("Ann Vole, 34", ("Ann Vole", "NAME")) marks the first mention of each value."""

    def make(text, *marked, **fields):
        spans = [Span(text.index(value), text.index(value) + len(value), label) for value, label in marked]
        return Document(text, spans, **fields)

    return make


@pytest.fixture(scope="session")
def tagger():
    return seqlab.train(invented_notes.notes(200, seed=0), preset="deid")


@pytest.fixture(scope="session")
def unseen():
    return invented_notes.notes(150, seed=1)
