import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqlab import Document, Span
from seqlab._core import deid as core
from seqlab.deid import redact
from seqlab.reference import cover as reference
from seqlab.reference.unicode import char_kind

REPEATS = {"none": 0, "whole": 1, "name": 2}
WORDS = [
    "Ann",
    "ANN",
    "ann",
    "Li",
    "li",
    "de",
    "De",
    "DE",
    "José",
    "JOSE",
    "Jose\u0301",
    "Weiß",
    "WEISS",
    "Quor",
    "vin",
    "Quorvin",
]
WORDS += ["Quor\xadvin", "12", "345", "12345", "67", "1234567", "王", "明", "😀", "İl", "ıl"]


@st.composite
def notes(draw):
    parts = draw(
        st.lists(
            st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", " ", "-", "\r\n", ""])), min_size=1, max_size=14
        )
    )
    text = "".join(itertools.chain.from_iterable(parts))
    labels = st.sampled_from(list(REPEATS))
    tokens = [found.span() for found in re.finditer(r"[^\s-]+|-", text)]
    edges = st.integers(0, len(text)) | st.sampled_from(sorted({*itertools.chain(*tokens)}))
    pairs = draw(st.lists(st.tuples(edges, edges, labels), max_size=3))
    spans = [(min(a, b), max(a, b), label) for a, b, label in pairs if a != b]
    doubts = [(*token, draw(labels)) for token in tokens if draw(st.integers(0, 3)) == 0]
    return text, spans, doubts


def hidden(text, spans, doubts):
    found = core.cover(text, [Span(*span) for span in spans], [Span(*doubt) for doubt in doubts], (), "ID", REPEATS)
    assert all(before[1] <= after[0] < after[1] for before, after in itertools.pairwise(found))
    return {at for start, end, *_ in found for at in range(start, end)}


@settings(max_examples=300)
@given(notes())
def test_the_core_hides_what_the_reference_does(note):
    text = note[0]
    visible = {at for at in hidden(*note) if char_kind(text[at]) not in ("space", "newline")}
    assert visible == reference.hidden_characters(*note, REPEATS, core.NAME_PARTICLES)


@settings(max_examples=200)
@given(notes(), st.randoms())
def test_more_doubts_never_uncover_a_character(note, chance):
    text, spans, doubts = note
    fewer = [doubt for doubt in doubts if chance.random() < 0.6]
    given_characters = {at for start, end, _ in spans for at in range(start, end)}
    assert given_characters <= hidden(text, spans, fewer) <= hidden(text, spans, doubts)


@pytest.mark.parametrize(
    ("spans", "labelled"),
    [
        ([Span(0, 7, "NAME"), Span(4, 12, "PLACE")], "[NAME][PLACE], ok"),
        ([Span(4, 12, "PLACE"), Span(0, 4, "NAME")], "[NAME][PLACE], ok"),
        ([Span(4, 7, "NAME"), Span(0, 12, "PLACE"), Span(0, 12, "PLACE")], "[PLACE], ok"),
    ],
)
def test_overlapping_touching_and_nested_spans_leave_nothing(spans, labelled):
    document = Document("Ann Lee Road, ok", spans)
    assert redact(document).text == labelled
    assert redact(document, mode="mask").text == "*" * 12 + ", ok"


def test_a_discontinuous_span_hides_its_fragments():
    document = Document("Ann and Bo Vole", [Span(0, 15, "NAME", fragments=[(0, 3), (11, 15)])])
    assert redact(document).text == "[NAME] and Bo [NAME]"


@pytest.mark.parametrize(
    ("value", "label", "rest", "expected"),
    [
        ("Quorvin", "NAME", "QUORVIN's quorvin Quorvins", "[NAME]'s [NAME] Quorvins"),
        ("Ann Quorvin", "NAME", "QUORVIN ANN and Quor-\nvin", "[NAME] and [NAME]"),
        ("Ann Quorvin", "SOME_TYPE", "Mrs Quorvin", "Mrs [SOME_TYPE]"),
        ("José de la Peña", "NAME", "JOSE y pen\u0303a de la casa", "[NAME] y [NAME] de la casa"),
        ("Al DeVry", "NAME", "byDeVrySeen, DEVRY, De Vry", "by[NAME]Seen, [NAME], De Vry"),
        ("Minh Van", "NAME", "a van for Mr VAN", "a van for Mr [NAME]"),
        ("Ana Ruiz de", "NAME", "dolor de pie", "dolor de pie"),
        ("Mei He", "NAME", "he saw Dr He", "he saw Dr [NAME]"),
        ("Mill Road", "STREET", "MILL  ROAD, a road", "[STREET], a road"),
        ("619 128 686", "PHONE", "619128686 or 619-128-686, 128 mg", "[PHONE] or [PHONE], 128 mg"),
        ("nhc-456125", "ID", "NHC: 456125 or 456125", "[ID] or [ID]"),
        ("M", "SEX", "1 m", "1 m"),
    ],
)
def test_other_mentions_are_hidden(note, value, label, rest, expected):
    document = note(f"{value}; {rest}", (value, label))
    assert redact(document).text == f"[{label}]; {expected}"
    assert redact(document, repeats=False).text == f"[{label}]; {rest}"


def test_the_text_does_not_keep_its_own_id_or_group(note):
    document = note("Ann, 4471123, form N-20317, asthma", ("Ann", "NAME"), id="n20317", group="4471123")
    assert redact(document).text == "[NAME], [ID], form N-20317, asthma".replace("N-20317", "[ID]")
    assert redact(document.replace(id="asthma")).text.endswith("asthma")


def test_offsets_count_the_byte_order_mark_and_carriage_returns():
    redacted = redact(Document("\ufeffHi\r\n😀 Ann\r\n", [Span(7, 10, "NAME")]))
    assert redacted.text == "\ufeffHi\r\n😀 [NAME]\r\n"
    assert redacted.spans == [Span(7, 13, "NAME")]
