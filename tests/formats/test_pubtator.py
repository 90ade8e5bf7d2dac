import pytest

from seqlab import DataError, Document, Span, read, write

SAMPLE = (
    "101|t|Velprazine and rash.\n"
    "101|a|Rash resolved.\n"
    "101\t0\t10\tVelprazine\tChemical\tD1|D3\tVel|prazine\n"
    "101\t21\t25\tRash\tDisease\tD2\n"
    "101\tCID\tD1\tD2\n\n"
)


def test_concepts_and_relations_come_back(saved, tmp_path):
    (document,) = read(saved("a.txt", SAMPLE))
    assert (document.id, document.text) == ("101", "Velprazine and rash. Rash resolved.")
    assert document.spans[1] == Span(21, 25, "Disease", attributes={"concept": "D2"})
    write([document], tmp_path / "b.pubtator")
    assert (tmp_path / "b.pubtator").read_text() == SAMPLE


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + SAMPLE.replace("\n", "\r\n"),
        "\n" + SAMPLE.rstrip(),
        SAMPLE.replace("\n", " \n"),
        SAMPLE.replace("\n", "\n\n"),
        "Export of Monday\n" + SAMPLE,
    ],
)
def test_files_as_people_save_them(saved, content):
    assert read(saved("a.txt", content)) == read(saved("b.txt", SAMPLE))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("21\t25", "21\t99", "4: the offsets 21-99 end past the text"),
        ("21\t25", "21\tx", "4: .*whole numbers"),
        ("101\t21", "102\t21", "4: the line's id"),
        ("\tDisease\tD2", "", "4: a mention needs"),
        ("101|a", "102|a", "2: an abstract must follow"),
    ],
)
def test_a_wrong_line_is_named_and_not_quoted(saved, old, new, message):
    with pytest.raises(DataError, match=rf"a\.pubtator:{message}") as error:
        read(saved("a.pubtator", SAMPLE.replace(old, new)))
    assert "Rash" not in str(error.value)


def test_line_breaks_become_blanks_and_offsets_stay(tmp_path, caplog):
    write([Document("Hi\r\n😀 Ann", [Span(6, 9, "Name")])], tmp_path / "a.pubtator")
    (document,) = read(tmp_path / "a.pubtator")
    assert (document.text, document.spans) == ("Hi  😀 Ann", [Span(6, 9, "Name")])
    assert "line breaks became blanks: 1" in caplog.text
