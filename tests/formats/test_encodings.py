"""Files that are not all in one encoding."""

import pytest

from seqlab import DataError, read

NOTE = "Médico: Begoña Quorvín."
CONTENTS = {
    "a.txt": NOTE,
    "a.jsonl": f'{{"text": "{NOTE}"}}\n',
    "a.json": f'[\n{{"text": "{NOTE}"}}]',
    "a.csv": f"id,text\n1,{NOTE}\n",
    "a.conll": "Begoña B-NAME\n",
}


@pytest.mark.parametrize("name", CONTENTS)
def test_the_advice_is_to_save_the_one_file(saved, name):
    with pytest.raises(DataError, match=r"save this file as UTF-8\. --encoding \(encoding=\) applies to every file"):
        read(saved(name, CONTENTS[name].encode("cp1252")))


@pytest.mark.parametrize("name", CONTENTS)
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "gb18030"])
def test_utf8_is_not_read_as_a_legacy_encoding(saved, name, bom, encoding):
    with pytest.raises(DataError, match=f"{name}: this is UTF-8, which {encoding} would garble") as error:
        read(saved(name, bom + CONTENTS[name]), encoding=encoding)
    assert "Bego" not in str(error.value)


def test_utf8_far_down_a_file_is_refused_too(saved):
    path = saved("a.jsonl", '{"text": "She is well."}\n' * 9000 + CONTENTS["a.jsonl"])
    with pytest.raises(DataError, match="this is UTF-8"):
        read(path, encoding="cp1252")


def test_ascii_is_not_read_as_utf16(saved):
    with pytest.raises(DataError, match="this is UTF-8"):
        read(saved("a.txt", "Seen by Ann Quorvin."), encoding="utf-16-le")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("She is well.", "cp1252"),
        (NOTE, "cp1252"),
        ("«Café", "cp1252"),
        ("患者有哮喘", "gb18030"),
        ("Пациент здоров", "cp1251"),
        ("Пациент", "utf-16-le"),
        (NOTE, "utf-16"),
    ],
)
def test_a_file_in_the_named_encoding_is_read(saved, text, encoding):
    assert read(saved("a.txt", text.encode(encoding)), encoding=encoding)[0].text == text


@pytest.mark.parametrize(("name", "content"), [("a.ann", ""), ("a.con", ""), ("c.jsonl", '{"text": "a"}')])
def test_a_mixed_folder_gets_no_advice_that_would_drop_annotations(saved, name, content):
    saved("a.txt", "She is well.")
    saved("b.txt", "He is well.")
    with pytest.raises(DataError, match=r"(move it out of the folder|read each format by itself)$"):
        read(saved(name, content).parent)
