import json

import pytest

from seqlab import DataError, Document, Span, read, write


def test_every_key_survives_a_conversion(saved, tmp_path):
    span = {"start": 0, "end": 5, "label": "X", "text": "a b c", "confidence": 0.25}
    record = {
        "id": "n1",
        "group": "p1",
        "text": "a b c",
        "spans": [span | {"fragments": [[0, 1], [4, 5]], "attributes": {"negated": True}}],
        "tokens": {"bounds": [[0, 1], [2, 5]], "sentence_ends": [2], "columns": [["A", "B"]]},
        "meta": {"ward": 3},
        "author": ["x"],
    }
    write(read(saved("a.jsonl", json.dumps(record))), tmp_path / "b.jsonl")
    assert json.loads((tmp_path / "b.jsonl").read_text()) == record


def test_columns_come_back_from_json(saved, tmp_path):
    content = "a\tDT\tNOUN\nb\tNN\tNOUN\n\nc\tNN\tVERB\n\n"
    write(read(saved("a.conll", content)), tmp_path / "a.jsonl")
    write(read(tmp_path / "a.jsonl"), tmp_path / "b.conll")
    assert (tmp_path / "b.conll").read_text() == content


def test_only_text_is_required_and_numbers_may_be_ids(saved):
    content = '{"text": ""}\n\n{"text": "ab", "id": 7, "group": 8.0, "spans": [[0, 1.0, "X"]]}'
    assert read(saved("a.txt", content)) == [
        Document(""),
        Document("ab", [Span(0, 1, "X")], id="7", group="8"),
    ]


def test_another_tools_spans_are_not_ignored_in_silence(saved, caplog):
    read(saved("a.jsonl", '{"text": "ab", "entities": [{"from": 0, "to": 1}]}'))
    assert "a.jsonl:1: 'entities' is not read as spans" in caplog.text


@pytest.mark.parametrize(
    "line",
    [
        '{"text": "Quorvin"',
        '["Quorvin"]',
        '{"Text": "Quorvin"}',
        '{"text": "Quorvin", "spans": [{"start": -3, "end": 7, "label": "N"}]}',
        '{"text": "Quorvin", "spans": [{"start": 0, "end": 8, "label": "N"}]}',
        '{"text": "Quorvin", "spans": [{"start": true, "end": 7, "label": "N"}]}',
        '{"text": "Quorvin", "spans": [{"start": 0, "end": 7, "label": ""}]}',
        '{"text": "Quorvin", "spans": [{"start": 0, "end": 7, "label": "N", "fragments": [[0]]}]}',
        '{"text": "Quorvin", "tokens": {"bounds": [[0, 9]]}}',
        '{"text": "Quorvin", "tokens": {"bounds": [[0, 7]], "sentence_ends": [2]}}',
        '{"text": "Quorvin", "tokens": {"bounds": [[0, 7]], "labels": []}}',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_a_wrong_line_is_named_and_not_quoted(saved, line):
    with pytest.raises(DataError, match=r"a\.jsonl:2: ") as error:
        read(saved("a.jsonl", '{"text": "fine"}\n' + line))
    assert "Quorvin" not in str(error.value) and error.value.__context__ is None


def test_edited_meta_is_refused_by_the_writer_that_needs_it(saved, tmp_path):
    documents = read(saved("a.jsonl", '{"text": "a", "meta": {"brat": {"lines": [3]}}}'))
    with pytest.raises(DataError, match=r'a\.jsonl:1: meta\["brat"\]'):
        write(documents, tmp_path / "out", format="brat")


def test_a_line_holds_nothing_that_a_terminal_obeys(capsys):
    write([Document("é\x1b\x9b\u2028\ud800")], "-")
    assert capsys.readouterr().out == '{"id": null, "text": "é\\u001b\\u009b\\u2028\\ud800", "spans": []}\n'
