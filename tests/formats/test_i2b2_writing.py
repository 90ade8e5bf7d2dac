"""What is written is read again, or its loss is reported."""

import logging
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqlab import Document, Span, read, write

XML = ["i2b2-2012", "i2b2-2014", "meddocan"]
PIECES = [*'aB .|"&<>\t\r\n\ufeff\x85\xa0İ😀', "]]>", "&amp;", "</TEXT>", '" 1:1 1:1||t="']
NAMES = st.sampled_from(["problem", "DATE", "EVENT", "CALLE", "B-药", "a b", "<&>"])


@st.composite
def documents(draw, pieces, labels, attributes, by_words=False, fragments=False):
    words = draw(st.lists(st.lists(st.sampled_from(pieces), min_size=1, max_size=3).map("".join), max_size=6))
    text, bounds = "", []
    for word in words:
        bounds.append((len(text), len(text) + len(word)))
        text += word + draw(st.sampled_from([" ", "  ", "\n", "\r\n"] if by_words else [""]))
    spans = []
    for _ in range(draw(st.integers(0, 4)) if words else 0):
        first, last = sorted(draw(st.tuples(*[st.sampled_from(bounds)] * 2)))
        parts = [first, last] if fragments and draw(st.booleans()) else ()
        spans.append(Span(first[0], last[1], draw(labels), fragments=parts, attributes=draw(attributes)))
    return Document(text, spans)


def through(format, document, tmp_path_factory):
    """The text and spans that come back, the warnings, and the folder."""
    folder, logger, warnings = tmp_path_factory.mktemp("round") / "out", logging.getLogger("seqlab"), []
    logger.addFilter(catch := warnings.append)
    try:
        write([document], folder, format=format)
        [found] = read(folder)
    finally:
        logger.removeFilter(catch)
    for span in found.spans if format == "i2b2-2012" else ():
        span.attributes = {name: value for name, value in span.attributes.items() if name != "id"} or None
    return (found.text, found.spans), warnings, folder


@pytest.mark.parametrize("format", XML)
@settings(max_examples=60)
@given(documents(PIECES, NAMES, st.sampled_from([None, {"comment": 'a\n"b"'}, {"category": "OWN", "mod": "&"}])))
def test_xml_holds_any_continuous_span(tmp_path_factory, format, document):
    found, warnings, folder = through(format, document, tmp_path_factory)
    assert found == (document.text, document.spans) and not warnings
    assert (ElementTree.parse(folder / "1.xml").find("TEXT").text or "") == document.text


@settings(max_examples=100)
@given(documents([p for p in PIECES if p not in " \t\r\n\ufeff" and " " not in p], NAMES, st.none(), by_words=True))
def test_2010_holds_any_span_of_whole_words(tmp_path_factory, document):
    for span in document.spans:
        span.attributes = {"assertion": "absent"} if span.start % 2 else None
    found, warnings, _ = through("i2b2-2010", document, tmp_path_factory)
    assert found == (document.text, document.spans) and not warnings


ODD = st.sampled_from([None, None, {"a b": "c"}, {"start": "1"}, {"category": "<"}, {"flag": True}, {"note": ""}])


@pytest.mark.parametrize("format", ["i2b2-2010", *XML])
@settings(max_examples=80)
@given(documents([*PIECES, "\0", "\x0c"], NAMES | st.sampled_from(['"', "a\nb", "\0"]), ODD, fragments=True))
def test_any_other_loss_is_reported(tmp_path_factory, format, document):
    found, warnings, _ = through(format, document, tmp_path_factory)
    assert found[0] == document.text and (found[1] == document.spans or warnings)
    assert not any("do not match" in warning.getMessage() for warning in warnings)
