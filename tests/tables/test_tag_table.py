import tracemalloc

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import seqlab
from seqlab.tagger import tables

TEXTS = ["\ufeff😀\r\nNo asthma on aspirin.", None, "", "Café: hypertension", "none", "asthma"]


@pytest.fixture(scope="module")
def tagger():
    return seqlab.pretrained("en-disease-chemical")


def expected(tagger, texts, **options):
    found = tagger.tag_many((text or "" for text in texts), **options)
    return [{"row": row, **span.to_dict()} for row, spans in enumerate(found) for span in spans]


@pytest.mark.parametrize(
    "column",
    [
        pa.array,
        lambda texts: pa.array(["asthma", *texts], pa.large_string())[1:],
        lambda texts: pa.array(texts, pa.string_view()),
        lambda texts: pa.chunked_array([texts[:1], [], texts[1:]], pa.string()),
        lambda texts: pd.Series(texts, index=range(9, 15)),
        lambda texts: pd.Series([float("nan") if text is None else text for text in texts], dtype=object),
        lambda texts: pd.Series(texts, dtype="category"),
        pl.Series,
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
    ],
)
@pytest.mark.parametrize("size", [20, 1 << 20])
def test_each_kind_of_column_gives_the_spans_of_tag_many(tagger, column, size, monkeypatch):
    monkeypatch.setattr(tables, "_BYTES_FOR_A_THREAD", size)
    rows = tagger.tag_table(column(TEXTS), threads=2, confidence=True).to_pylist()
    assert rows == expected(tagger, TEXTS, confidence=True) and len(rows) == 4


@pytest.mark.parametrize("column", [pa.array([], pa.string()), pd.Series([float("nan")]), pl.Series([None])])
def test_no_text_gives_no_rows(tagger, column):
    table = tagger.tag_table(column)
    assert len(table) == 0 and table.schema == tagger.tag_table(pa.array(TEXTS)).schema


def test_no_python_object_is_made_for_a_row(tagger):
    column = pa.array(["No asthma on aspirin."] * 30_000)
    tagger.tag_table(column[:1])
    tracemalloc.start()
    table = tagger.tag_table(column)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # For each row, NumPy holds an offset and two rows of spans, which make 88 bytes. Any str would add 49.
    assert len(table) == 60_000 and peak < 100 * len(column)


@pytest.mark.parametrize("column", [pa.array([1]), pd.Series([1, "Quorvin"]), pd.DataFrame({"text": ["a"]}), "Quorvin"])
def test_other_things_are_refused(tagger, column):
    with pytest.raises(TypeError, match="tag_table takes") as error:
        tagger.tag_table(column)
    assert "Quorvin" not in str(error.value) and error.value.__context__ is None


def test_bytes_that_are_not_text(tagger):
    with pytest.raises(seqlab.DataError, match="row 1 "):
        tagger.tag_table(pa.array([b"a", b"\xff"]))
