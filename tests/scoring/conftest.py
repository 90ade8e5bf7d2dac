import pytest

from seqlab import Document, Span, evaluate


@pytest.fixture
def scored():
    """scored(criterion, text, gold, predicted); a span is (start, end, label) and perhaps its attributes."""

    def score(criterion, text, *sides, **options):
        gold, predicted = (
            [Document(text, [Span(*span[:3], attributes=span[3] if span[3:] else None) for span in side])]
            for side in sides
        )
        return evaluate(gold, predicted, criterion=criterion, **options)

    return score
