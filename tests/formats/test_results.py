"""Spans that other recognisers have saved beside a text."""

import json

import numpy as np
import pytest

from seqlab import DataError, Span, read
from seqlab.formats.registry import Reading
from seqlab.formats.tables.columns import ColumnNames
from seqlab.formats.tables.json_lines import JsonBlock
from seqlab.formats.tables.notes import Notes

TEXT = "Ida Quorvin Bo came."
PRESIDIO = {"entity_type": "PERSON", "start": 0, "end": 11, "score": 0.85, "analysis_explanation": None}
GROUPED = {"entity_group": "PERSON", "score": 0.85, "word": "ida quorvin", "start": 0, "end": 11}


def piece(label, index, start, end, score=0.9):
    return {"entity": label, "score": score, "index": index, "word": "##", "start": start, "end": end}


def line(**keys):
    return json.dumps({"text": TEXT} | keys) + "\n"


def loaded(content, *, is_for_hiding=True):
    reading = Reading(None, {}, is_for_hiding=is_for_hiding)
    return JsonBlock("a.jsonl", ColumnNames(), np.frombuffer(content.encode(), np.uint8), 1, reading).load()


@pytest.mark.parametrize("key", ["analyzer_results", "ner", "NER", "entities", "spans"])
@pytest.mark.parametrize("result", [PRESIDIO, GROUPED])
def test_results_are_spans(saved, caplog, key, result):
    content = line(**{key: [result]})
    for [document] in (read(saved("a.jsonl", content)), loaded(content).documents()):
        assert document.spans == [Span(0, 11, "PERSON")] and document.spans[0].confidence == 0.85
        assert document.meta == {}
    assert not caplog.messages


def test_a_pipelines_pieces_of_words_are_joined(saved):
    pieces = [piece("B-PER", 1, 0, 3), piece("I-PER", 2, 4, 7, 0.6), piece("B-PER", 3, 7, 11)]
    pieces += [piece("B-PER", 4, 12, 14), piece("O", 5, 15, 19), piece("I-PER", 6, 19, 19)]
    [document] = read(saved("a.jsonl", line(ner=pieces)))
    assert [(span.text, span.label, span.confidence) for span in document.spans] == [
        ("Ida Quorvin", "PER", 0.6),
        ("Bo", "PER", 0.9),
    ]


@pytest.mark.parametrize("score", ["0.85", None, float("nan")])
def test_a_score_that_is_no_probability_is_left_out(saved, score):
    [span] = read(saved("a.jsonl", line(ner=[GROUPED | {"score": score}])))[0].spans
    assert (span.text, span.confidence) == ("Ida Quorvin", None)


@pytest.mark.parametrize(
    ("place", "message"),
    [({"start": None, "end": None}, '"start" must'), ({"start": "0"}, '"start" must'), ({"end": 99}, "past")],
)
def test_results_that_mark_no_text_are_refused(saved, place, message):
    with pytest.raises(DataError, match=f"a.jsonl:1: .*{message}"):
        read(saved("a.jsonl", line(ner=[GROUPED | place])))


@pytest.mark.parametrize("key", ["ner", "predicted"])
def test_beside_spans_they_are_hidden_but_are_no_gold(saved, caplog, key):
    content = line(spans=[[12, 14, "NAME"]], **{key: [GROUPED]})
    assert read(saved("a.jsonl", content))[0].spans == [Span(12, 14, "NAME")]
    assert f"'{key}' is not read as spans" in caplog.text
    assert loaded(content).documents()[0].spans == [Span(12, 14, "NAME"), Span(0, 11, "PERSON")]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("phi", [{"start": 0, "end": 3, "label": "NAME"}]),
        ("phi", [{"start": "0", "end": "3", "label": "NAME"}]),
        ("phi", [[0, 3, "NAME"]]),
        ("Result", {"Entities": [{"BeginOffset": 0, "EndOffset": 3, "Type": "NAME"}]}),
        ("sentences", [{"found": []}, {"found": [{"offset": 0, "length": 3, "category": "Person"}]}]),
        ("meta", {"ner": [GROUPED]}),
    ],
)
def test_other_lists_of_spans_are_named(key, value):
    [(source, message)] = loaded(line() + line(**{key: value}) * 2).warnings
    assert source.line == 2 and message.startswith(f"'{key}' is not read as spans") and "not hidden" in message


@pytest.mark.parametrize(
    "value",
    [
        [],
        ["a"],
        [{"start": 0, "end": 3}],
        [{"start": "2031-01-02", "type": "stay"}],
        [[1, 2, 3]],
        {"start": 1, "type": "a"},
    ],
)
def test_other_lists_stay_in_columns(value):
    content = line(ner=value, more=value)
    assert isinstance(loaded(content).notes, Notes) and not loaded(content).warnings
