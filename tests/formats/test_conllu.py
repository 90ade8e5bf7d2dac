import pytest

import seqlab
from seqlab import DataError, Document, Span, read, write

SAMPLE = """\
# newdoc id = d1
# group = p7
# sent_id = 1
# text = can't go
1-2|can't|_|_|_|_|_|_|_|_
1|ca|can|AUX|MD|_|3|aux|_|_
2|n't|not|PART|RB|_|3|advmod|_|_
3|go on|go|VERB|VB|_|0|root|_|SpaceAfter=No
3.1|go|go|VERB|VB|_|_|_|3:conj|_

# newdoc id = d2
# sent_id = 2
1|#|#|SYM|NN|_|0|root|_|_

""".replace("|", "\t")


def test_reads_words_and_one_label_and_hides_the_rest(saved):
    first, second = read(saved("a.txt", SAMPLE))
    assert (first.id, first.group, first.text) == ("d1", "p7", "can't go on")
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
    with pytest.raises(DataError, match=r"a\.conllu:7: "):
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
    content = "# sent_id = 1\n1\tNo\t_\tDT\t_\t_\t_\t_\t_\t_\n\n"
    write(read(saved("a.conllu", content)), tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text() == content


def rows(*lines):
    """CoNLL-U from ID, FORM, UPOS and MISC."""
    fields = [line.split() for line in lines]
    return "".join("\t".join([id, form, "_", upos, *"_____", misc]) + "\n" for id, form, upos, misc in fields)


CONTRACTED = "# sent_id = 1\n" + rows(
    "1 Dolor NOUN _", "2-3 del _ _", "2 de ADP _", "3 el DET _", "4 codo NOUN SpaceAfter=No", "5 , PUNCT _",
    "6-7 à _ _", "6 a ADP _", "7 a DET _", "8-10 dámelo _ SpaceAfter=No", "8 da VERB _", "9 me PRON _", "10 lo PRON _",
    "11 . PUNCT _",
) + "\n"  # fmt: skip
WORDS = ["Dolor", "de", "el", "codo", ",", "a", "a", "da", "me", "lo", "."]


def test_the_text_is_as_written_and_the_words_are_kept(saved, tmp_path):
    [document] = read(saved("a.conllu", CONTRACTED))
    assert document.text == "Dolor del codo, a a dámelo."  # one letter cannot be cut in two
    for name in ("b.conllu", "b.conll", "b.jsonl"):
        write([document], tmp_path / name)
    assert (tmp_path / "b.conllu").read_text("utf-8") == CONTRACTED and read(tmp_path / "b.jsonl") == [document]
    assert (tmp_path / "b.conll").read_text("utf-8").split()[::2] == WORDS
    assert seqlab.evaluate([document], read(tmp_path / "b.conll")).f1 == 1


def test_models_read_the_words_of_a_contraction(saved):
    documents = read(saved("a.conllu", CONTRACTED))
    tagger = seqlab.train(documents, features=seqlab.Template("U:%x[0,0]"), keep_rare=True)
    assert tagger.tag_tokens([["de"], ["da"]]) == [["ADP"], ["VERB"]]
    [lazy], [sure] = tagger.annotate(documents), tagger.annotate(documents, confidence=True)
    assert lazy.spans == sure.spans and [(s.text, s.label) for s in sure.spans[1:3]] == [("d", "ADP"), ("el", "DET")]


def test_written_sentences_have_ids_of_their_own_and_their_text(tmp_path):
    write(
        [Document("No rash, today. She is well.", [Span(3, 7, "P")]), Document(""), Document("Ok")],
        tmp_path / "a.conllu",
    )
    sentences = (tmp_path / "a.conllu").read_text().removesuffix("\n\n").split("\n\n")
    comments = [dict(line[2:].partition(" = ")[::2] for line in one.split("\n") if line[0] == "#") for one in sentences]
    assert [one["text"] for one in comments] == ["No rash, today.", "She is well.", "Ok"]
    assert len({one["sent_id"] for one in comments}) == 3
    assert read(tmp_path / "a.conllu")[0].text == "No rash, today.\nShe is well."


@pytest.mark.parametrize("name", ["a.conllup", "a.conll", "a.txt", "a.tsv"])
def test_conllu_plus_names_its_columns(saved, name):
    path = saved(name, "# global.columns = ID FORM UPOS NE X:NOTE\n1\tAda\tPROPN\tB-PER\ta\n2\tleft\tVERB\t_\tb\n\n")
    assert read(path)[0].spans == [Span(0, 3, "PER")]
    assert read(path, label_column="UPOS")[0].labels == ["PROPN", "VERB"]


def test_joined_files_share_no_sentence_id(saved, tmp_path):
    write(
        read([saved(f"{word}.conllu", "# sent_id = 1\n" + rows(f"1 {word} X _")) for word in "ab"]),
        tmp_path / "c.conllu",
    )
    assert len({line for line in (tmp_path / "c.conllu").read_text().split("\n") if "sent_id" in line}) == 2


def test_conllu_plus_with_stars_io_labels_and_a_contraction(saved, tmp_path):
    lines = ["# global.columns = ID FORM NE", "1;Ada;PER", "2;Vole;PER", "3-4;del;*", "3;de;*", "4;el;*"]
    documents = read(saved("a.conllup", "\n".join(lines).replace(";", "\t")))
    assert documents[0].spans == [Span(0, 8, "PER")]
    write(documents, tmp_path / "b.conllu")
    assert "# text = Ada Vole de el\n" in (tmp_path / "b.conllu").read_text()
