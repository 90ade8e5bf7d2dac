"""CSV, TSV and JSON Lines, as archives are read in blocks. An input is a byte for the format, and the file."""

import numpy as np

from seqlab._core import tables as core
from seqlab.formats.io.inputs import Input
from seqlab.formats.registry import Reading
from seqlab.formats.tables import csv_rows, json_lines
from seqlab.formats.tables.blocks import BLOCK_BYTES
from seqlab.formats.tables.columns import NO_COLUMNS

LONGEST = 400
WORDS = [
    *("\r\n", "\ufeff", '""', '","', "sep=;\n", "text", "group", "\n\n", "😀", "\u2028", "\\ud83d\\ude00", "\\u0000"),
    *('"id": ', '"meta": {', '"spans": []', '"jsonl": ', '"tokens": ', "null", "true", "-0", "1e16", "0.0001", "[["),
    *("mrn", '"patient_id": ', '"ner": [{"entity": "B-X", "start": 0, "end": 1}]'),
]
_TABLE = 'Export\n\nid,group,text\n1,p,"She said ""no"",\r\nthen left"\n,,\n2,,plain é\n3,q\n4,q,"open\n5,q,sound\n'
_LINES = (
    '{"id": 7, "group": "p", "text": "a\\n\\u00e9 é", "ward": [1, -2.50e1, {"a": null}], "meta": {"b": true}}\r\n\n'
    '{"text": null, "spans": []}\n'
)


def seeds():
    return [*(b"\0" + _TABLE.replace(",", separator).encode() for separator in ",;\t"), b"\1" + _LINES.encode()]


def check(data, folder):
    _check_lines(data[1:]) if sum(data[:1]) % 2 else _check_table(data[1:], folder)


def _check_table(content, folder):
    """pyarrow finds just the rows that the core called sound, and the size of the blocks makes no difference."""
    (folder / "a.csv").write_bytes(content)
    reader, results = csv_rows.Reader(Input(str(folder / "a.csv"), "a", "utf-8")), []
    for size in (BLOCK_BYTES, len(content) // 2 + 1):
        documents, messages = [], []
        for block, _ in reader.blocks((), size):
            batch = block.load()
            documents += (found := list(batch.documents()))
            messages += [row.message for row in batch.bad]
            assert len(found) == len(block.rows)
        results.append((documents, [document.source for document in documents], messages))
    assert results[0] == results[1]


def _check_lines(content):
    """Whatever the core does not decline, it reads as Python's json does."""
    data = np.frombuffer(content, np.uint8).copy()  # with no NUL after it, which would hide a read past the end
    assert core.whole_lines(data, False)[0] <= core.whole_lines(data, True)[0] == len(content)
    block = json_lines.JsonBlock("a.jsonl", NO_COLUMNS, data, 1, Reading())
    batch = block.load()
    if not isinstance(batch.notes, list):
        plain = block.documents()
        assert not plain.bad and list(batch.documents()) == plain.notes
        assert [document.source for document in batch.documents()] == [document.source for document in plain.notes]
