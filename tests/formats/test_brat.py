import pytest

from seqlab import DataError, Document, Span, read, write

TEXT = "left arm and leg pain"
ANNOTATIONS = (
    "T7\tProblem 0 8;17 21\tleft arm pain\n"
    "A1\tSeverity T7 mild\n"
    "T2\tAnatomy 5 8\tarm\n"
    "A2\tLeft T2\n"
    "E1\tProblem:T7 Site:T2\n"
    "A3\tNegated E1\n"
    "R1\tAt Arg1:T7 Arg2:T2\n"
    "#1\tAnnotatorNotes T7\task again\n"
)


@pytest.fixture
def pair(saved):
    def save(text, annotations):
        saved("in/a.ann", annotations)
        return saved("in/a.txt", text)

    return save


def test_brat_to_brat_keeps_everything_even_through_json(pair, tmp_path, caplog):
    documents = read(pair(TEXT, ANNOTATIONS))
    assert documents[0].spans == [
        Span(0, 21, "Problem", fragments=[(0, 8), (17, 21)], attributes={"Severity": "mild"}),
        Span(5, 8, "Anatomy", attributes={"Left": True}),
    ]
    write(documents, tmp_path / "a.jsonl")
    write(read(tmp_path / "a.jsonl"), tmp_path / "out", format="brat")
    assert (tmp_path / "out/a.ann").read_text() == ANNOTATIONS
    assert not caplog.records


def test_a_flat_format_reports_what_it_lost(pair, tmp_path, caplog):
    write(read(pair(TEXT, ANNOTATIONS)), tmp_path / "a.conll")
    assert [span.text for span in read(tmp_path / "a.conll")[0].spans] == ["left arm", "pain"]
    for report in (
        "overlaps them: 1",
        "a.txt at 5-8",
        "fragments: 1",
        "a.txt at 0-21",
        "relations",
        "attributes",
    ):
        assert report in caplog.text
    assert "arm" not in caplog.text


def test_relabel_keeps_relations_true(pair, tmp_path, caplog):
    write(read(pair(TEXT, ANNOTATIONS), relabel={"Problem": "P"}), tmp_path / "renamed", format="brat")
    assert (tmp_path / "renamed/a.ann").read_text() == ANNOTATIONS.replace("Problem", "P")
    write(read(pair(TEXT, ANNOTATIONS), relabel={"Anatomy": None}), tmp_path / "dropped", format="brat")
    ids = [line.split()[0] for line in (tmp_path / "dropped/a.ann").read_text().splitlines()]
    assert ids == ["T7", "A1", "#1"]
    assert "their spans are gone: 3" in caplog.text


@pytest.mark.parametrize(
    ("bom", "offsets", "start"),
    [("", "6 9", 6), ("\ufeff", "7 10", 7), ("\ufeff", "6 9", 7), ("", "5 8", 6), ("\ufeff", "5 8", 7)],
)
def test_offsets_count_the_bom_and_crs_even_if_the_file_did_not(pair, tmp_path, bom, offsets, start):
    text = bom + "Hi\r\n😀 Ann"
    (document,) = read(pair(text, f"\ufeffT1\tName {offsets}\tAnn \r\n\r\n"))
    assert (document.text, document.spans) == (text, [Span(start, start + 3, "Name")])
    write([document], tmp_path / "out", format="brat")
    assert (tmp_path / "out/a.txt").read_bytes() == text.encode()
    assert (tmp_path / "out/a.ann").read_text() == f"T1\tName {start} {start + 3}\tAnn\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T2\tName 4 99\tQuorvin", "offsets 4-99 end past the text"),
        ("T2\tName 4 4\tQuorvin", "offsets 4-4 must"),
        ("T1\tName 4 11\tQuorvin", "already used"),
        ("Quorvin", "no brat annotation"),
    ],
)
def test_a_wrong_line_is_named_and_not_quoted(pair, line, message):
    with pytest.raises(DataError, match=rf"a\.ann:2: .*{message}") as error:
        read(pair("Dr. Quorvin", f"T1\tTitle 0 3\tDr.\n{line}\n"))
    assert "Quorvin" not in str(error.value)


def test_either_file_or_both_name_the_one_document(pair):
    text = pair(TEXT, ANNOTATIONS)
    annotations = text.with_suffix(".ann")
    assert read(annotations) == read([annotations, text]) == read(text.parent) == read(text)
    assert read(text.parent, format="text")[0].spans == []


def test_half_a_pair(pair, saved):
    folder = pair(TEXT, "").parent
    saved("in/b.txt", "Not annotated yet.")
    with pytest.raises(DataError, match=r"b\.txt.*no \.ann file"):
        read(folder)
    assert len(read(folder, format="brat")) == 2
    with pytest.raises(DataError, match=r"c\.ann: .*no \.txt"):
        read(saved("c.ann", ""))


def test_the_two_files_of_bionlp(saved, tmp_path):
    text = saved("in/a.txt", "IL2 rises.")
    saved("in/a.a1", "T1\tProtein 0 3\tIL2\n")
    events = saved("in/a.a2", "T2\tIncrease 4 9\trises\nE1\tIncrease:T2 Theme:T1\n")
    for source in (tmp_path / "in", text, events):
        [document] = read(source)
        assert document.spans == [Span(0, 3, "Protein"), Span(4, 9, "Increase")]
        assert document.meta["brat"]["lines"] == ["E1\tIncrease:T2 Theme:T1"]


@pytest.mark.parametrize("end", ["\n", "\r\n", " \n  ", "\u2028"])
def test_a_span_has_a_fragment_for_each_line(tmp_path, end):
    text = f"Has acute\trenal{end}failure."
    document = Document(text, [Span(4, len(text) - 1, "P")], id="a")
    write([document], tmp_path, format="brat")
    at = text.index("failure")
    assert (tmp_path / "a.ann").read_text() == f"T1\tP 4 15;{at} {at + 7}\tacute\trenal failure\n"
    assert read(tmp_path) == [document]
