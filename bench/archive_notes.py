"""An archive of any size, as Parquet, CSV and JSON Lines, made by shuffling and varying plain text.

It uses nothing of seqlab. Each note is a few paragraphs drawn at random, with other digits than they had.
"""

import json
import random

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

NOTES_A_PATIENT = 20
MOST_PARAGRAPHS = 12


def notes(sources, num_bytes, seed=0):
    paragraphs = [line for path in sources for line in path.read_bytes().split(b"\n") if line]
    chance = random.Random(seed)
    while num_bytes > 0:
        note = b"\n".join(chance.choices(paragraphs, k=chance.randint(1, MOST_PARAGRAPHS)))
        yield note.translate(bytes.maketrans(b"0123456789", bytes(chance.sample(b"0123456789", 10)))).decode()
        num_bytes -= len(note)


def write(sources, num_bytes, stem):
    """Writes STEM.parquet, STEM.csv and STEM.jsonl, each with its library's defaults."""
    texts = pa.array(notes(sources, num_bytes), pa.large_string())
    ids = [f"{number:09}" for number in range(len(texts))]
    groups = [f"P{number // NOTES_A_PATIENT:07}" for number in range(len(texts))]
    table = pa.table({"id": ids, "group": groups, "text": texts})
    pyarrow.csv.write_csv(table, f"{stem}.csv")
    with open(f"{stem}.jsonl", "w") as lines:
        for batch in table.to_batches(1000):
            lines.writelines(json.dumps(record) + "\n" for record in batch.to_pylist())
    pyarrow.parquet.write_table(table, f"{stem}.parquet")
