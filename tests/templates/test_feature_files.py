import pytest

import seqlab
from seqlab import DataError, Template
from seqlab.reference.template import attributes
from seqlab.training_set.feature_files import crfsuite_file, svmhmm_file

TEMPLATE = Template("U:%x[0,0]\nU:%x[1,0]\nB")


@pytest.fixture
def read(tmp_path):
    def read_rows(rows):
        (tmp_path / "rows.conll").write_text(rows, "utf-8")
        return seqlab.read(tmp_path / "rows.conll")

    return read_rows


def content(write, *arguments, **options):
    return b"".join(write(*arguments, **options)).decode()


def test_crfsuite_rows_hold_the_expansions_escaped(read):
    text = "U0:%x[-1,0]\\%x[0,1]\nU1\nU2:%x[8,0]\nB"
    sentences = [[("a:b", "药", "B-x:y"), ("c\\", f"{number}", "O")] for number in range(130)]
    rows = "\n\n".join("\n".join(map(" ".join, sentence)) for sentence in sentences)
    expected = ""
    for sentence in sentences:
        for token, names in zip(sentence, attributes(text, sentence, "U"), strict=True):
            expected += "\t".join([token[-1], *names]).replace("\\", "\\\\").replace(":", "\\:") + "\n"
        expected += "\n"
    assert content(crfsuite_file, read(rows), Template(text)) == expected


def test_a_test_file_shares_the_numbers_of_its_training_file(read, caplog):
    training, test = read("a O\na B-X\n\nb O\na O\n"), read("b B-X\nnew B-Y\n")
    assert content(svmhmm_file, training, TEMPLATE).splitlines() == [
        "1 qid:1 1:2",
        "2 qid:1 1:1 2:1",
        "1 qid:2 1:1 3:1",
        "1 qid:2 1:1 2:1",
    ]
    assert content(svmhmm_file, test, TEMPLATE, training=training) == "2 qid:1 3:1\n0 qid:1 2:1\n"
    assert "written as 0: B-Y" in caplog.text


@pytest.mark.parametrize("write", [crfsuite_file, svmhmm_file])
def test_what_neither_format_can_hold(read, write):
    with pytest.raises(DataError, match=r"line 2: .* B line with cells"):
        write(read("a O\n"), Template("B\nB1:%x[0,0]"))
    with pytest.raises(DataError, match="line 1: there is no column 1"):
        write(read("a O\n"), Template("U:%x[0,1]"))


def test_what_crfsuite_would_misread(read):
    with pytest.raises(DataError, match=r"line 1: .* tab"):
        crfsuite_file(read("a O\n"), Template("U\t%x[0,0]"))
    with pytest.raises(DataError, match="declaration"):
        crfsuite_file(read("a @x\n"), TEMPLATE)
    with pytest.raises(DataError, match="sentence 0, token 0"):
        content(crfsuite_file, [read("a+b O\n")[0].replace(text="a\tb")], TEMPLATE)
