import pytest

from seqlab import DataError, Span, read

DKPRO = "de.tudarmstadt.ukp.dkpro.core.api"
SAMPLE = f"""\
#FORMAT=WebAnno TSV 3.3
#T_SP={DKPRO}.lexmorph.type.pos.POS|PosValue
#T_SP={DKPRO}.ner.type.NamedEntity|identifier|value
#T_RL=webanno.custom.Link|label|BT_{DKPRO}.ner.type.NamedEntity


#Text=😀 Ada Vole
#Text=a\\_b
1-1;0-2;😀;SYM;_;_;_;_;
1-2;3-6;Ada;NNP;Q7[1]|*[2];PER[1]|FIRST\\_NAME[2];_;_;
1-3;7-11;Vole;NNP;Q7[1];PER[1];knows;1-2[2_1];
1-4;12-15;a\\_b;X;*;*;_;_;

#Sentence.id=s2
#Text=nonfebrile
2-1;17-27;nonfebrile;JJ;_;_;_;_;
2-1.1;20-27;febrile;_;*;SIGN;_;_;
""".replace(";", "\t")


@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
@pytest.mark.parametrize("content", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n"), SAMPLE.replace("\t\n", "\n")])
def test_text_and_spans(saved, name, content):
    [document] = read(saved(name, content))
    assert document.text == "😀 Ada Vole\na_b\n\nnonfebrile"
    assert document.spans == [
        Span(2, 10, "PER", attributes={"identifier": "Q7"}),
        Span(2, 5, "FIRST_NAME"),
        Span(11, 14, "NamedEntity"),
        Span(19, 26, "SIGN"),
    ]


@pytest.mark.parametrize("column", ["POS", "PosValue", 3])
def test_another_layer(saved, column):
    labels = [span.label for span in read(saved("a.tsv", SAMPLE), label_column=column)[0].spans]
    assert labels == ["SYM", "NNP", "NNP", "X", "JJ"]


def test_a_layer_whose_label_is_in_doubt(saved):
    path = saved("a.tsv", "#FORMAT=WebAnno TSV 3.2\n#T_SP=webanno.custom.X|a|b\n\n\n#Text=Hi\n1-1\t0-2\tHi\tA\tB\n")
    with pytest.raises(DataError, match="--label-column"):
        read(path)
    assert read(path, label_column="b")[0].spans == [Span(0, 2, "B", attributes={"a": "A"})]
    assert read(path, label_column="none")[0].spans == []


def test_each_annotator_has_a_file(saved, tmp_path):
    for name in ("one", "two"):
        saved(f"annotation/note.txt/{name}.tsv", SAMPLE)
    assert len(read(tmp_path / "annotation")) == 1


@pytest.mark.parametrize(
    ("old", "new", "line"), [("7-11", "7", 11), ("17-27", "3-13", 16), ("17-27", "99999999-9", 16)]
)
def test_a_wrong_row_is_named(saved, old, new, line):
    with pytest.raises(DataError, match=rf"a\.tsv:{line}: "):
        read(saved("a.tsv", SAMPLE.replace(old, new)))
