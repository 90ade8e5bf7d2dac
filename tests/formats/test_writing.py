import io
import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqlab import DataError, Document, Span, read, write

LABELS = st.sampled_from(["X", "B-药", "a-b", "O", "x-->y", "a\0b", "a\0c"])
ANY_TEXT = st.text(st.sampled_from('ab .,"#|\t\r\n\ufeff\x85\0é😀'), max_size=25)


@st.composite
def documents(draw, texts=ANY_TEXT, discontinuous=True):
    text = draw(texts)
    spans = []
    for _ in range(draw(st.integers(0, 3)) if text else 0):
        edges = sorted(draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=4)))
        fragments = [edges[:2], edges[2:]] if discontinuous and len(edges) == 4 else ()
        spans.append(Span(edges[0], edges[-1], draw(LABELS), fragments=fragments))
    return Document(text, spans)


@st.composite
def flat_documents(draw):
    """Spans that do not overlap, and that start and end with a letter."""
    text, spans = "", []
    for _ in range(draw(st.integers(0, 5))):
        piece = draw(st.sampled_from(["ab", "é", "#", "a. B", "a\n\nb", "1,5", '"', "_"]))
        if draw(st.booleans()):
            spans.append(Span(len(text), len(text) + len(piece), draw(LABELS)))
        text += piece + draw(st.sampled_from(["", " ", ".\r\n"]))
    return Document(text, spans)


def through(format, written, tmp_path_factory, **options):
    path = tmp_path_factory.mktemp("round") / "out"
    write(iter(written), path, format=format, **options)
    return read(path, format=format)


@pytest.mark.parametrize("format", ["jsonl", "brat"])
@settings(max_examples=60)
@given(written=st.lists(documents(), min_size=1, max_size=3))
def test_standoff_formats_hold_any_text_and_spans(tmp_path_factory, format, written):
    def content(document):
        """brat has no line break inside a fragment, so around one only the visible characters can be compared."""
        if format == "jsonl" or len(f"a{document.text}a".splitlines()) == 1:
            return document.text, document.spans
        covered = [
            [at for a, b in s.ranges for at in range(a, b) if not document.text[at].isspace()] for s in document.spans
        ]
        return document.text, [(span.label, own) for span, own in zip(document.spans, covered, strict=True) if own]

    assert list(map(content, through(format, written, tmp_path_factory))) == list(map(content, written))


@settings(max_examples=60)
@given(written=st.lists(documents(discontinuous=False), max_size=3))
def test_pubtator_holds_any_continuous_spans(tmp_path_factory, written):
    found = through("pubtator", written, tmp_path_factory)
    assert [(d.text.split(), d.spans) for d in found] == [(d.text.split(), d.spans) for d in written]


@pytest.mark.parametrize("format", ["conll", "conllu"])
@settings(max_examples=60)
@given(written=st.lists(flat_documents(), max_size=3), scheme=st.sampled_from(["bio", "bioes", "bilou", "iob1"]))
def test_columns_hold_any_flat_spans(tmp_path_factory, format, written, scheme):
    def content(document):
        return "".join(document.text.split()), [("".join(s.text.split()), s.label) for s in document.spans]

    found = through(format, written, tmp_path_factory, scheme=scheme)
    assert list(map(content, found)) == [content(one) for one in written if one.text or format == "conll"]


@pytest.mark.parametrize("name", ["modèle.jsonl.gz", "a.JSONL.xz"])
def test_groups_odd_labels_and_lone_surrogates_in_compressed_json(tmp_path, name):
    written = [Document("a\ud800b", [Span(1, 2, "a\nb"), Span(2, 3, "x --> y")], id="1", group="p")]
    write(written, tmp_path / name)
    assert read(tmp_path / name) == written


@pytest.mark.parametrize("format", ["conll", "conllu", "brat", "pubtator"])
def test_a_label_that_would_break_its_line_is_changed_and_reported(tmp_path_factory, format, caplog):
    (found,) = through(format, [Document("a", [Span(0, 1, "x\ny")])], tmp_path_factory)
    assert found.spans[0].label == "x_y" and "written with _" in caplog.text


@pytest.mark.parametrize("format", ["conll", "conllu", "brat", "pubtator", "text"])
def test_a_failure_leaves_nothing_behind_and_quotes_nothing(tmp_path, format):
    with pytest.raises(DataError, match="'b': utf-8 cannot hold the character at offset 7") as error:
        write([Document("fine"), Document("Quorvin\ud800", id="b")], tmp_path / "out", format=format)
    assert error.value.__context__ is None and not os.listdir(tmp_path)


def test_no_id_leaves_the_folder_or_takes_another_name(tmp_path):
    ids = [
        "../up",
        "/abs",
        "..",
        ".hidden",
        "a",
        "A",
        "a",
        "a~2",
        "",
        None,
        "10",
        "x" * 300,
        "x" * 301,
        "\0\x1b",
    ]
    write([Document(f"Note {n}.", id=id) for n, id in enumerate(ids)], tmp_path / "out", format="brat")
    names = os.listdir(tmp_path / "out")
    assert os.listdir(tmp_path) == ["out"] and all(name.isprintable() for name in names)
    assert len({name.lower() for name in names}) == 2 * len(ids)
    assert {document.text for document in read(tmp_path / "out")} == {f"Note {n}." for n in range(len(ids))}


def test_a_folder_is_written_again_but_never_mixed(tmp_path):
    write([Document("old", id="a")], tmp_path, format="brat")
    write([Document("new", id="a")], tmp_path, format="brat")
    with pytest.raises(DataError, match=r"other documents, such as a\.ann"):
        write([Document("other", id="b")], tmp_path, format="brat")
    assert sorted(os.listdir(tmp_path)) == ["a.ann", "a.txt"] and read(tmp_path)[0].text == "new"


def test_lost_groups_spans_and_confidences_are_reported(tmp_path, caplog):
    written = [Document("a", [Span(0, 1, "X", confidence=0.5)], group="p")]
    write(written, tmp_path / "a.txt", format="text")
    write(written, tmp_path / "a.conll")
    for report in ("spans the format text cannot", "group the format conll", "confidences the format conll"):
        assert report in caplog.text


@pytest.mark.parametrize(
    ("name", "format"), [("a.txt", None), ("out", None), ("-", "brat"), ("a.ann", None), ("out/", "jsonl")]
)
def test_a_name_that_does_not_settle_the_output(tmp_path, monkeypatch, name, format):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DataError, match=r"tells no format|name a folder|name a file"):
        write([Document("a")], name, format=format)


@pytest.mark.parametrize(("is_terminal", "expected"), [(True, b"a\\x1b[2J\n"), (False, b"a\x1b[2J\r\n")])
def test_control_characters_are_spelled_out_only_on_a_terminal(monkeypatch, is_terminal, expected):
    class Output(io.BytesIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Output()))
    write([Document("a\x1b[2J\r\n")], "-", format="text")
    assert sys.stdout.buffer.getvalue() == expected
