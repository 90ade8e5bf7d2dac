"""Clusters, thesauri, vectors and term lists. An input is a byte that chooses among them, and the file."""

import struct
import zlib

import numpy as np

from seqlab import Tokenizer
from seqlab.words import Clusters, Terms, Thesaurus, Vectors, tables
from seqlab.words.term_tables import term_tables

LONGEST = 400
WORDS = [
    *("\r\n", "\ufeff", "\t", "\n\n", "\0", "٣", "²", "é", "9" * 20, "1e38", "1e-45", "nan", "inf", "1_0", '""', "|"),
    *("term", "name", "synonyms", "type", "label", "sep=;\n", "# "),
]
_TYPES = b"C0000001|T047|B2|Disease|A1||\n"
_SAMPLES = [
    ("clusters", b"path word count\n00\tpain\t012\n01\tknee\t7\n1\tof\n"),
    ("thesaurus", b"pain\tache\tsore\nache\tpain\nknee\n"),
    ("vectors", b"03 2\npain 0.5 -1\nknee cap 1e-2 3\nof 0 0\n"),
    ("vectors", b"pain 0.5 -1\r\nknee 2 3\r\n"),
    ("vectors", b"2 2\npain " + struct.pack("<2f", 0.5, -1) + b"\nknee " + struct.pack("<2f", 2, 3) + b"\n"),
    ("terms.txt", b"# drugs\nterm\nknee pain 1 2\nrash 3 4\n"),
    ("terms.csv", b'id,name,synonyms,type\n1,rash,"spots|red, raised skin",sign\n2,knee pain,,sign\n'),
    ("MRCONSO.RRF", b"C0000001|ENG|P|L1|PF|S1|Y|A1||||MSH|MH|D1|knee pain|0|N||\n"),
]


def seeds():
    return [bytes([number]) + content for number, (_, content) in enumerate(_SAMPLES)]


def check(data, folder):
    """What was read makes a model's tables, and comes back from a file as it was."""
    path = folder / _SAMPLES[sum(data[:1]) % len(_SAMPLES)][0]
    path.write_bytes(data[1:])
    if path.suffix:
        (folder / "MRSTY.RRF").write_bytes(_TYPES)
        term_tables([Terms(path)], Tokenizer())
        return
    kind = {"clusters": Clusters, "thesaurus": Thesaurus, "vectors": Vectors}[path.name]
    read = kind.read(path)
    kept = np.ones(len(read), bool)
    if kind is Vectors:
        table = tables.of_values(read.words, read.matrix, kept)
    else:
        table = tables.of_clusters(read, kept, None) if kind is Clusters else tables.of_thesaurus(read, kept)
    assert 0 < len(table["keys"]) <= len(read) and np.isfinite(table["values"]).all()
    if zlib.crc32(data) % 16 == 0 and all(word.isalpha() for word in read):
        read.save(path)
        again = kind.read(path)
        assert again.private == read.private and all(np.array_equal(again[word], read[word]) for word in read)
