import pytest

from seqlab import DataError, read, write

SAMPLE = """\
# newdoc id = d1
# group = p7
# text = can't go
1-2|can't|_|_|_|_|_|_|_|_
1|ca|can|AUX|MD|_|3|aux|_|_
2|n't|not|PART|RB|_|3|advmod|_|_
3|go on|go|VERB|VB|_|0|root|_|SpaceAfter=No
3.1|go|go|VERB|VB|_|_|_|3:conj|_

# newdoc id = d2
1|#|#|SYM|NN|_|0|root|_|_

""".replace("|", "\t")


def test_reads_words_and_one_label_and_hides_the_rest(saved):
    first, second = read(saved("a.txt", SAMPLE))
    assert (first.id, first.group, first.text) == ("d1", "p7", "ca n't go on")
    assert first.tokens.labels == ["AUX", "PART", "VERB"] and first.tokens.columns == ()
    assert (second.id, second.group, second.text) == ("d2", None, "#")


@pytest.mark.parametrize("column", ["XPOS", 4])
def test_labels_go_back_where_they_came_from(saved, tmp_path, column):
    first, second = read(saved("a.conllu", SAMPLE), label_column=column)
    write([first.with_labels(["MD", "XX", "VB"]), second], tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text() == SAMPLE.replace("\tRB", "\tXX")


def test_entity_labels_leave_the_parts_of_speech_alone(saved, tmp_path):
    first, _ = read(saved("a.conllu", SAMPLE))
    write([first.with_labels(["O", "B-X", "I-X"])], tmp_path / "b.conllu")
    assert read(tmp_path / "b.conllu")[0].tokens.labels == ["AUX", "PART", "VERB"]
    assert read(tmp_path / "b.conllu", label_column="NER")[0].tokens.labels == ["O", "B-X", "I-X"]


def test_a_short_line_and_an_unknown_column(saved):
    with pytest.raises(DataError, match=r"a\.conllu:6: "):
        read(saved("a.conllu", SAMPLE.replace("\tnot", "")))
    with pytest.raises(DataError, match="choose from lemma"):
        read(saved("a.conllu", SAMPLE), label_column="pos")


def test_other_tags_than_the_universal_ones_go_to_xpos(saved, tmp_path):
    first, second = read(saved("a.conllu", SAMPLE))
    write([first.with_labels(["MD", "XX", "VB"]), second], tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text() == SAMPLE.replace("\tRB", "\tXX")
    write(read(saved("a.conll", "No DT\npain NN\n")), tmp_path / "c.conllu")
    assert "1\tNo\t_\t_\tDT\t" in (tmp_path / "c.conllu").read_text()
    assert read(tmp_path / "c.conllu")[0].labels == ["DT", "NN"]


def test_a_file_with_its_own_tags_in_upos_keeps_them_there(saved, tmp_path):
    content = "1\tNo\t_\tDT\t_\t_\t_\t_\t_\t_\n\n"
    write(read(saved("a.conllu", content)), tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text() == content
