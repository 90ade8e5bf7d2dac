import pytest

from seqlab import DataError, Template

CLEAN = "U00:%x[-1,0]/%x[0,1]\nU01\nB02:%x[0,0]\nB\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\ufeff# Unigrams, 100%\n" + CLEAN,
        CLEAN.replace("\n", " \t\n\n  \n"),
        CLEAN.replace("\n", "\xa0\n"),
        CLEAN.replace("U", "  U").rstrip(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "t").write_bytes(saved.encode())
    assert str(Template.read(tmp_path / "t")) == CLEAN


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b"u01:%x[0,0]", "start with U or B"),
        (b"U01:%x[0, 0]", "% must start a cell"),
        (b"U01:%x[+1,0]", "% must start a cell"),
        (b"U01:%x[0,0]/%x[0,-1]", "% must start a cell"),
        (b"U01:%x[0,0", "% must start a cell"),
        (b"U01:%x[-9,0]", "row -9"),
        (b"U01:%x[0,5000]", "column 5000"),
        (b"U\xe9:%x[0,0]", "utf-8"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, fault):
    (tmp_path / "bad.tpl").write_bytes(b"# words\r\n\r\n" + line + b"\r\nB\r\n")
    with pytest.raises(DataError, match=f"bad.tpl, line 3: .*{fault}"):
        Template.read(tmp_path / "bad.tpl")


def test_a_template_needs_a_line():
    with pytest.raises(DataError, match="no U or B line"):
        Template("# nothing\n")
