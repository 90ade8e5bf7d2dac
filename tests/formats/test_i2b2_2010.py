import pytest

from seqlab import DataError, Span, read, write
from seqlab.formats import input_files

TEXT = 'Admission :\nStarted  Velprazine for Left Knee Pain .\nSays " no\nrash " .\n'
CON = """\
c="left knee pain" 2:3 2:5||t="problem"
c="velprazine" 2:1 2:1||t="treatment"
c="" no rash "" 3:1 4:1||t="problem"
c="velprazine" 2:1 2:1||t="treatment"
c="knee" 2:4 2:4||t="test"
"""
AST = 'c="left knee pain" 2:3 2:5||t="problem"||a="present"\n'
FOUND = [
    ("Left Knee Pain", "problem", {"assertion": "present"}),
    ("Velprazine", "treatment", None),
    ('" no rash "', "problem", None),
    ("Velprazine", "treatment", None),
    ("Knee", "test", None),
]


def found(document):
    return [(" ".join(span.text.split()), span.label, span.attributes) for span in document.spans]


@pytest.mark.parametrize(("bom", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
@pytest.mark.parametrize("given", ["", "x.txt", "x.con"])
def test_unsorted_repeated_overlapping_and_two_line_entries(saved, tmp_path, caplog, bom, end, given):
    for name, content in (("x.txt", TEXT), ("x.con", CON + "\n"), ("x.ast", AST)):
        saved(name, bom + content.replace("\n", end))
    [document] = read(tmp_path / given)
    assert found(document) == FOUND and document.text == bom + TEXT.replace("\n", end) and not caplog.text


@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_positions_that_count_empty_tokens(saved, caplog, bom):
    saved("x.con", 'c="left knee pain" 2:4 2:6||t="problem"\nc="." 2:7 2:7||t="test"\nc="é" 1:2 1:2||t="test"')
    [document] = read(saved("x.txt", bom + TEXT.replace("Admission :", "A  é")))
    assert [span.text for span in document.spans] == ["Left Knee Pain", ".", "é"] and not caplog.text


def test_the_folders_of_the_release(saved, tmp_path, caplog):
    for site in ("beth", "partners"):
        for name, content in (
            ("txt/x.txt", TEXT + site),
            ("concept/x.con", CON),
            ("ast/x.ast", AST),
            ("rel/x.rel", ""),
        ):
            saved(f"train/{site}/{name}", content)
    saved("train/partners/unannotated/y.txt", TEXT)
    assert list(map(found, read(tmp_path / "train"))) == [FOUND] * 2
    assert "files left unread for their names: 3" in caplog.text
    assert found(*read(tmp_path / "train/beth/concept/x.con")) == FOUND
    assert len(input_files(tmp_path / "train/beth/txt/x.txt")) == 3

    saved("test_data/z.txt", TEXT)
    saved("reference/concepts/z.con", CON)
    saved("reference/ast/z.ast", AST)
    other = saved("other.jsonl", '{"text": "a", "id": "j"}')
    documents = read([tmp_path / "test_data", other, tmp_path / "reference"])
    assert [document.id for document in documents] == ["z", "j"] and found(documents[0]) == FOUND


def test_a_file_missing_on_either_side_is_named(saved, tmp_path):
    saved("a/x.con", CON)
    with pytest.raises(DataError, match=r"x\.con: these annotations have no \.txt"):
        read(tmp_path / "a")
    saved("a/x.txt", TEXT)
    saved("a/y.txt", TEXT)
    with pytest.raises(DataError, match=r"y\.txt\); a text has no \.con"):
        read(tmp_path / "a")
    assert [len(document.spans) for document in read(tmp_path / "a", format="i2b2-2010")] == [5, 0]


def test_a_span_that_is_not_its_quote_is_kept_and_reported(saved, caplog):
    saved("x.con", CON + '\nc="quorvin" 1:0 1:0||t="test"')
    assert found(*read(saved("x.txt", TEXT)))[-1] == ("Admission", "test", None)
    assert "x.con:7: 1 of the 6 spans do not match" in caplog.text and "quorvin" not in caplog.text
    with pytest.raises(DataError, match="was the text changed"):
        read(saved("x.txt", "a b c d e f g\n" * 5))


def test_an_assertion_of_no_concept_is_a_span(saved):
    saved("x.ast", AST * 2)
    saved("x.con", AST.partition("||a")[0])
    assert found(*read(saved("x.txt", TEXT))) == FOUND[:1]
    saved("x.con", "")
    assert found(*read(saved("x.txt", TEXT))) == FOUND[:1] * 2


@pytest.mark.parametrize(
    "line",
    [
        'c="Quorvin" 2:1||t="test"',
        *(f'c="Quorvin" {p}||t="test"' for p in ("0:0 0:0", "2:1 2:40", "9:0 9:0", "2:3 2:1")),
    ],
)
def test_a_wrong_line_is_named_and_not_quoted(saved, line):
    saved("x.con", CON + line)
    with pytest.raises(DataError, match=r"x\.con:6: ") as error:
        read(saved("x.txt", TEXT))
    assert "Quorvin" not in str(error.value)


def test_what_is_written(saved, tmp_path, caplog):
    saved("x.con", CON)
    saved("x.ast", AST)
    [document] = read(saved("x.txt", TEXT))
    write([document], tmp_path / "out", format="i2b2-2010")
    assert [(tmp_path / f"out/x.{end}").read_text() for end in ("txt", "con", "ast")] == [TEXT, CON, AST]
    assert not caplog.text
    write([document.replace(spans=[Span(1, 4, 'a"b'), Span(19, 21, "X")])], tmp_path / "out", format="i2b2-2010")
    assert found(*read(tmp_path / "out")) == [("Admission", "a_b", None)]
    assert all(loss in caplog.text for loss in ("spans moved", "cover no token", "written with _"))
