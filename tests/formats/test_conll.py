import pytest

from seqlab import DataError, Document, Span, read, write

CLEAN = "No\tO\nknee\tB-P\npain\tI-P\n,\tO\n\n#\tO\né\tB-Q\n"
SPANS = [Span(3, 12, "P"), Span(17, 18, "Q")]


def test_tokens_text_and_spans(saved):
    (document,) = read(saved("a.conll", "No DT O\nknee NN B-P\npain NN I-P\n\nok JJ O"))
    assert document.text == "No knee pain\nok"
    assert [span.text for span in document.spans] == ["knee pain"]
    assert document.tokens.bounds.tolist() == [[0, 2], [3, 7], [8, 12], [13, 15]]
    assert document.tokens.sentence_ends.tolist() == [3, 4]
    assert document.tokens.columns == (["DT", "NN", "NN", "JJ"],)
    assert document.id == "a" and document.source.unmarked


@pytest.mark.parametrize("name", ["a.txt", "a.CONLL", "a.tsv"])
@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\t", "   "),
        CLEAN.replace("\t", "\t\t"),
        CLEAN.replace("\t", " ", 2),
        CLEAN.replace("\t", ";"),
        CLEAN.replace("\t", ","),
        CLEAN.replace(",", '","').replace("\t", ",").replace("\n\n", "\n,\n"),
        CLEAN.replace("\n", " \t\n"),
        "\n\n" + CLEAN.replace("\n\n", "\n\n\n").rstrip(),
        "Word\tTag\n" + CLEAN,
        "Exported on Monday\n\n" + CLEAN,
        "# sent_id = 1\n" + CLEAN,
    ],
)
def test_files_as_people_save_them(saved, name, content):
    (document,) = read(saved(name, content))
    assert (document.text, document.spans) == ("No knee pain ,\n# é", SPANS)


def test_words_hold_blanks_between_tabs(saved):
    (document,) = read(saved("a.conll", "in\tO\nNew York\tB-LOC\n"))
    assert len(document.tokens.bounds) == 2 and document.spans[0].text == "New York"


def test_document_marks(saved):
    documents = read(saved("a.txt", "-DOCSTART- -X- O\n\na X B-P\n\n-DOCSTART-\n-DOCSTART- -X- O\nb X I-P\n"))
    assert [(d.id, d.text, d.source.line) for d in documents] == [
        ("a-1", "a", 1),
        ("a-2", "", 5),
        ("a-3", "b", 6),
    ]
    assert not any(document.source.unmarked for document in documents)


def test_label_column(saved):
    path = saved("a.conll", "knee NN B-P\npain NN I-P\n")
    assert [span.label for span in read(path, label_column=1)[0].spans] == ["NN", "NN"]
    assert read(path, label_column="-2")[0].tokens.columns == ()
    tokens = read(path, label_column="none")[0].tokens
    assert tokens.labels is None and len(tokens.columns) == 2
    with pytest.raises(DataError, match="from 0 to 2"):
        read(path, label_column=3)


def test_one_column_has_no_labels(saved):
    (document,) = read(saved("a.conll", "knee\npain\n\nok\n"))
    assert (document.text, document.tokens.labels, document.spans) == ("knee pain\nok", None, [])


@pytest.mark.parametrize(
    ("content", "column"), [("O no\nB-P knee\nO ok\n", 0), ("no O 0.9\nknee B-P 0.7\nok O 0.9\n", 1)]
)
def test_labels_that_are_not_last_are_asked_about(saved, content, column):
    path = saved("a.conll", content)
    with pytest.raises(DataError, match=f"column {column} holds B and I labels"):
        read(path)
    assert [span.text for span in read(path, label_column=column)[0].spans] == ["knee"]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("a O\nQuorvin\nb B-P\n", 2),
        ("Quorvin\na O\nb B-P\n", 1),
        ("Ann Quorvin B-P\na O\nb O\n", 1),
        ("a O\nb B-P\nAnn Quorvin\nc O\n", 3),
        ("a\tO\n\tO\nb\tB-P\n", 2),
        ("a 0\nb 0\nc B-P\n", 1),
    ],
)
def test_a_bad_row_is_named_and_not_quoted(saved, content, line):
    with pytest.raises(DataError, match=rf"a\.conll:{line}: ") as error:
        read(saved("a.conll", content))
    assert "Quorvin" not in str(error.value)


@pytest.mark.parametrize(
    ("labels", "scheme", "expected"),
    [
        ("B-X E-X S-X", None, "B-X I-X B-X"),
        ("I-X I-X B-X", None, "B-X I-X B-X"),
        ("B-X O I-X", None, "B-X O I-X"),
        ("B-X O I-X", "bio", "B-X O B-X"),
        ("B-X I-X B-X", "BILOU", "B-X L-X U-X"),
        ("NOUN -LRB- NOUN", None, "NOUN -LRB- NOUN"),
    ],
)
def test_schemes_on_writing(saved, tmp_path, labels, scheme, expected):
    documents = read(saved("a.conll", "".join(f"w {label}\n" for label in labels.split())))
    write(documents, tmp_path / "b.conll", scheme=scheme)
    assert (tmp_path / "b.conll").read_text() == "".join(f"w\t{label}\n" for label in expected.split()) + "\n"


def test_spans_changed_by_hand_are_the_ones_written(saved, tmp_path):
    (document,) = read(saved("a.conll", CLEAN))
    document.spans.pop()
    write([document], tmp_path / "b.conll")
    assert read(tmp_path / "b.conll")[0].spans == SPANS[:1]


def test_raw_text_is_cut_at_span_edges_and_no_span_is_cut(tmp_path, caplog):
    text = "Seen inpatient. It hurts.\n\nThen more."
    write([Document(text, [Span(7, 14, "A"), Span(19, 31, "B")])], tmp_path / "a.conll")
    assert [span.text for span in read(tmp_path / "a.conll")[0].spans] == ["patient", "hurts . Then"]
    assert not caplog.records


def test_documents_with_other_columns_do_not_share_a_file(saved, tmp_path):
    documents = read([saved("a.conll", "a O\n"), saved("b.conll", "b NN O\n")])
    with pytest.raises(DataError, match="3 columns but earlier ones have 2"):
        write(documents, tmp_path / "c.conll")


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", ",token,label\n0,No,O\n1,rash,B-P\n\n2,Well,O\n", {}),
        ("a.csv", "sentence,word,tag\ns1,No,O\ns1,rash,B-P\ns2,Well,O\n", {}),
        ("a.csv", "Sentence #,Word,Tag,Note\nSentence: 1,No,O,a\n,rash,B-P,b\nSentence: 2,Well,O,c\n", {}),
        ("a.tsv", "1\tNo\tO\n2\trash\tB-P\n\n1\tWell\tO\n", {}),
        ("a.iob2", "# text = No O\n1\tNo\tO\n2\trash\tB-P\t-\tann\n\n# sent_id = 2\n1\tWell\tO\n", {}),
        ("a.txt", "1\tNo\tO\t-\t-\n2\trash\tB-P\t-\tann\n\n1\tWell\tO\t-\t-\n", {}),
        ("a.tsv", "#\tsite\t[2031]\n1\tNo\tO\tO\n2\trash\tB-P\tO\n\n#\tsite\t[2031]\n1\tWell\tO\tO\n", {}),
        ("a.txt", "s7 No O\ns7 rash B-P\n\ns8 Well O\n", {"word_column": 1}),
        ("a.tsv", "Etikett\tWort\nO\tNo\nB-P\trash\n\nO\tWell\n", {"word_column": "wort", "label_column": "Etikett"}),
        ("a.csv", "Word,POS,BIO\nNo,DT,O\nrash,NN,B-P\n\nWell,JJ,O\n", {}),
        ("a.conll", "# global.columns = text ner\nNo O\nrash B-P\n\nWell O\n", {}),
        ("a.conll", "No O\nrash P-B\n\nWell O\n", {}),
        ("a.txt", "No O\nrash P\n\nWell O\n", {}),
    ],
)
def test_the_words_and_labels_are_found(saved, name, content, options):
    [document] = read(saved(name, content), **options)
    assert (document.text, document.spans) == ("No rash\nWell", [Span(3, 7, "P")])


def test_of_numbered_columns_the_outer_entities_are_read(saved):
    assert read(saved("a.tsv", "1\tFC\tB-ORG\tO\n2\tUlm\tI-ORG\tB-LOC\n3\tBonn\tB-LOC\tO\n"))[0].labels[0] == "B-ORG"
    assert read(saved("b.tsv", "1\tFC\tB-NP\tO\n2\tUlm\tI-NP\tB-LOC\n"))[0].labels == ["O", "B-LOC"]


def test_the_label_of_numbered_tokens_is_told_from_all_rows(saved):
    assert read(saved("a.iob2", "1\tIt\tO\t-\t-\n2\tis\tO\t-\t-\n\n" * 600))[0].spans == []
    assert len(read(saved("b.iob2", "1\tIt\tO\t-\t-\n2\tis\tO\t-\t-\n\n" * 600 + "1\tBo\tB-P\t-\ta\n"))[0].spans) == 1
    assert read(saved("a.tsv", "1\tFC\tB-ORG\tO\n2\tUlm\tI-ORG\tB-LOC\n"))[0].labels == ["B-ORG", "I-ORG"]


def test_newdoc_marks_documents(saved):
    documents = read(saved("a.iob2", "# newdoc id = x\n1\ta\tO\n2\tb\tO\n\n# newdoc id = y\n1\tc\tB-P\n"))
    assert [(d.id, d.text, d.source.unmarked) for d in documents] == [("x", "a b", False), ("y", "c", False)]


@pytest.mark.parametrize(
    "content",
    [
        "7 No O\n7 rash B-P\n8 Well O\n",
        "1-1 0-2 No O\n1-2 3-7 rash B-P\n",
        "MRN DX\n17 gout\n19 flu\n",
        "t1 No O\nt2 rash B-P\nt3 now O\n",
        "a/0.txt No O\na/0.txt rash B-P\na/1.txt now O\n",
    ],
)
def test_numbers_are_not_taken_for_words(saved, content):
    with pytest.raises(DataError, match=r"column 0 holds numbers or codes, not words.*--word-column"):
        read(saved("a.conll", content))


def test_io_labels_make_spans_and_parts_of_speech_do_not(saved):
    [document] = read(saved("a.conll", "by O\nAda person-doctor\nVole person-doctor\nOrrin site\n"))
    assert document.spans == [Span(3, 11, "person-doctor"), Span(12, 17, "site")]
    tags = ["O", "V", "N", "N", "A", "N"]  # in one set of tags, O is a pronoun
    assert read(saved("b.conll", "".join(f"w {tag}\n" for tag in tags)))[0].labels == tags


def test_a_tab_in_a_comment_parts_no_columns(saved):
    [document] = read(saved("a.conll", "Ada B-PER\nleft O\n# file:\tpage2\nShe O\n"))
    assert (document.text, document.spans) == ("Ada left\nShe", [Span(0, 3, "PER")])


def test_numbers_may_be_words(saved):
    assert read(saved("a.conll", "120 CD B-V\n80 CD I-V\n72 CD B-V\n"))[0].text == "120 80 72"
