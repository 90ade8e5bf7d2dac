import logging
import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqlab import Document, Span
from seqlab.document.alignment import align, log_misfits


def on_words(document):
    return align(document, np.array([m.span() for m in re.finditer(r"\S+", document.text)], np.uint32))


def placed(alignment):
    return list(zip(alignment.first.tolist(), alignment.stop.tolist(), alignment.labels, strict=True))


def test_a_span_inside_a_token_widens_and_is_reported(caplog):
    document = Document("MRN4471 seen", [Span(3, 7, "ID"), Span(7, 8, "Gap")], id="n1")
    alignment = on_words(document)
    assert placed(alignment) == [(0, 1, "ID")]
    assert (alignment.widened, alignment.empty) == (document.spans[:1], document.spans[1:])
    log_misfits([(document, alignment)])
    assert "widened to them: 1 (document 'n1' at 3-7)" in caplog.text and "4471" not in caplog.text


def test_fragments_are_spans_unless_only_white_space_parts_them():
    apart = Span(0, 21, "P", fragments=[(0, 4), (5, 8), (17, 21)])
    alignment = on_words(Document("left arm and leg pain", [Span(5, 8, "A"), apart]))
    assert placed(alignment) == [(0, 2, "P"), (4, 5, "P")]
    assert (alignment.discontinuous, alignment.overlapped) == ([apart], [Span(5, 8, "A")])


def test_a_few_places_are_warned_of_and_all_are_debugged(caplog):
    document = Document("ab " * 5, [Span(3 * n, 3 * n + 1, "X") for n in range(5)])
    with caplog.at_level(logging.DEBUG, "seqlab"):
        log_misfits([(document, on_words(document))])
    assert [record.levelname for record in caplog.records] == ["DEBUG"] * 5 + ["WARNING"]
    assert caplog.records[-1].getMessage().endswith("at 6-7 and 2 more)")


@given(st.text("a ", min_size=20, max_size=20), st.lists(st.sets(st.integers(0, 20), min_size=2, max_size=2)))
def test_the_longest_of_overlapping_spans_wins(text, edges):
    spans = [Span(*sorted(pair), str(number)) for number, pair in enumerate(edges)]
    words = [found.span() for found in re.finditer(r"\S+", text)]
    taken, expected = set(), []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        touched = {n for n, (start, end) in enumerate(words) if start < span.end and span.start < end}
        if touched and not touched & taken:
            taken |= touched
            expected.append((min(touched), max(touched) + 1, span.label))
    alignment = on_words(Document(text, spans))
    assert placed(alignment) == sorted(expected)
    assert len(expected) + len(alignment.overlapped) + len(alignment.empty) == len(spans)
