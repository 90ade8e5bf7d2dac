from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqlab
from seqlab import Document, Span
from seqlab.reports.charts import curve
from seqlab.scoring.overlap import outcomes

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(1)>\"'&amp;$x$<!--"


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_notes_labels_and_names_stay_text_in_jupyter():
    documents = [Document(HOSTILE + end, [Span(2, 20, HOSTILE), Span(5, 30, "X")], id=HOSTILE) for end in "ab"]
    comparison = seqlab.compare(documents, documents, documents, names=[HOSTILE, "b"])
    for shown in (documents[0], seqlab.evaluate(documents, documents), comparison):
        page = Parsed(shown._repr_html_())
        assert HOSTILE in page.text and not page.tags & {"script", "img"}
    assert Parsed(seqlab.report(documents, documents)._repr_html_()).tags == {"iframe"}


@given(st.text("ab <&\n😀", min_size=9), st.lists(st.sets(st.integers(0, 9), min_size=2, max_size=2)))
def test_overlapping_marks_leave_the_text_whole(text, places):
    shown = Parsed(Document(text, [Span(*sorted(place), "§") for place in places])._repr_html_()).text
    assert shown.replace("§", "") == text and shown.count("§") == len(places)


def test_a_long_document_is_cut_and_says_so():
    shown = Document("\x1b\ud800" + "a" * 30_000, [Span(19_990, 25_000, "X"), Span(26_000, 26_001, "Y")])._repr_html_()
    assert "\\x1b\\ud800" in shown and "10,002 more characters" in shown and "Y" not in shown


def test_each_span_has_one_outcome():
    gold = [Span(0, 2, "A"), Span(3, 5, "A"), Span(6, 9, "A"), Span(10, 12, "A"), Span(0, 5, "A")]
    predicted = [Span(0, 2, "A"), Span(3, 5, "B"), Span(7, 9, "A"), Span(13, 14, "B")]
    found = outcomes(Document("x" * 14, gold), Document("x" * 14, predicted))
    assert [one.kind for one in found] == ["correct", "type", "boundary", "miss", "miss", "alarm"]


def test_the_curve_takes_equal_confidences_together():
    points = curve([(0.5, True), (0.9, True), (0.5, False), (0.2, False)], 4)
    assert points.ravel().tolist() == pytest.approx([0.9, 1 / 4, 1, 0.5, 2 / 4, 2 / 3, 0.2, 2 / 4, 2 / 4])
