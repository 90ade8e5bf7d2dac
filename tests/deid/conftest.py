import pytest

from seqlab import Document, Span


@pytest.fixture
def note():
    """note("Ann Vole, 34", ("Ann Vole", "NAME")) marks the first mention of each value."""

    def make(text, *marked, **fields):
        spans = [Span(text.index(value), text.index(value) + len(value), label) for value, label in marked]
        return Document(text, spans, **fields)

    return make
