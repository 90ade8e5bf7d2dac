import pytest

from seqlab import DataError, Document, Span, evaluate, read, write
from seqlab.scoring import Score


@pytest.fixture
def columns(tmp_path):
    def documents(name, labels):
        (tmp_path / f"{name}.conll").write_text("".join(f"w {label}\n" for label in labels.split()))
        return read(tmp_path / f"{name}.conll")

    return documents


def test_counts_overall_and_by_label():
    gold = Document("abcdef", [Span(0, 1, "X"), Span(1, 2, "X"), Span(2, 3, "Y")])
    result = evaluate([gold], [gold.replace(spans=[Span(0, 1, "X"), Span(2, 3, "Z")])])
    assert result.labels == {"X": Score(2, 1, 1), "Y": Score(1, 0, 0), "Z": Score(0, 1, 0)}
    fields = result.to_dict()
    assert (fields["precision"], fields["recall"], fields["f1"]) == (1 / 2, 1 / 3, 2 / 5)
    assert fields["labels"]["X"]["recall"] == 0.5


def test_annotations_count_as_given():
    inside, apart = Span(3, 7, "ID"), Span(0, 12, "P", fragments=[(0, 3), (8, 12)])
    gold = Document("MRN4471 seen", [inside, apart])
    assert evaluate([gold], [gold.replace(spans=[Span(0, 7, "ID"), Span(0, 12, "P")])]).correct == 0
    twice = evaluate([gold], [gold.replace(spans=[inside, inside, apart])])
    assert (twice.gold, twice.predicted, twice.correct) == (2, 3, 2)


@pytest.mark.parametrize(("criterion", "f1", "rule"), [("exact", 1, "conlleval"), ("seqeval-strict", 0, "IOB2")])
def test_the_rule_decides_a_stray_i_and_is_named(columns, criterion, f1, rule):
    result = evaluate(columns("gold", "B-X I-X"), columns("predicted", "I-X I-X"), criterion=criterion)
    assert result.f1 == f1 and rule in str(result) and result.to_dict()["criterion"] == criterion


@pytest.mark.parametrize("criterion", ["exact", "seqeval-strict"])
def test_labels_and_spans_score_alike(columns, criterion):
    gold, predicted = columns("gold", "B-X I-X B-X O B-Y"), columns("predicted", "B-X E-X B-X E-X S-X")
    as_spans = [Document(predicted[0].text, predicted[0].spans)]
    for found in (predicted, as_spans):
        assert evaluate(gold, found, criterion=criterion).labels == {"X": Score(2, 3, 1), "Y": Score(1, 0, 0)}


def test_plain_labels_keep_their_names(columns):
    result = evaluate(columns("gold", "NOUN NOUN"), columns("predicted", "NOUN VERB"))
    assert list(result.labels) == ["NOUN", "VERB"] and result.f1 == 0.5


def test_no_spans_score_zero_and_labels_stay_text():
    assert evaluate([Document("a")], [Document("a")]).f1 == 0
    documents = [Document("a", [Span(0, 1, "\x1b[2J\n")])]
    assert "\\x1b[2J\\n  " in str(evaluate(documents, documents))


def test_documents_pair_by_id_then_by_text(tmp_path):
    gold = [Document("same", [Span(0, 1, "X")], id="a"), Document("same", id="b"), Document("own", id="../c")]
    write(gold, tmp_path, format="brat")
    assert evaluate(gold, read(tmp_path)[::-1]).f1 == 1


def test_different_documents_are_named_and_not_quoted():
    gold = [Document("Quorvin", id="a"), Document("x", id="b")]
    with pytest.raises(DataError) as error:
        evaluate(gold, [Document("Quorvon", id="a"), Document("y", id="c")])
    assert str(error.value) == (
        "gold and predicted hold different documents: "
        "1 with another text (document 'a' and document 'a' differ from character 5); "
        "1 only in gold (document 'b'); 1 only in predicted (document 'c')"
    )


def test_wrong_arguments():
    with pytest.raises(DataError, match="choose from exact"):
        evaluate([Document("a")], [Document("a")], criterion="fuzzy")
    with pytest.raises(TypeError, match="expected Documents"):
        evaluate([Document("a")], [[Span(0, 1, "X")]])


@pytest.mark.parametrize(("gold_type", "warning"), [(None, "no spans"), ("Y", "types that the gold lacks")])
def test_sides_that_cannot_match_are_warned_of(caplog, gold_type, warning):
    gold, predicted = ([Span(at, at + 1, kind) for at in range(30) if kind] for kind in (gold_type, "X"))
    assert evaluate([Document("a" * 30, gold)], [Document("a" * 30, predicted)]).f1 == 0
    assert warning in caplog.text
