"""CRFsuite's model files, as the drop-in and `seqlab.load` open them."""

import struct
import tempfile
import zlib
from pathlib import Path

import seqlab
from seqlab.compat import pycrfsuite
from toy_sequences import trained

LONGEST = 6000
WORDS = ["lCRF", "FOMC", "FEAT", "CQDB", "LFRF", "AFRF", "\xff\xff", "é", "\0\0\0\0"]
_X = [[{"w": "a", "n": 2.5}, {"w": "é", "n": 1.0}, {"w": "b"}], [{"w": "b"}, {"w": "a"}]]


def seeds():
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "few"), Path(folder, "many")]
        trained(pycrfsuite, paths[0], _X, [["A", "B", "A"], ["A", "A"]])
        trained(pycrfsuite, paths[1], _X, [["A", "B", "C"], ["D", "药"]])
        return [path.read_bytes() for path in paths]


def mutate(data, chance, mutate_bytes):
    """The file is full of offsets, so most changes leave everything in its place. The tables of names are mostly 0."""
    if len(data) < 64 or chance.random() < 0.1:
        return mutate_bytes(data)
    at = max(chance.choices(range(len(data) - 8), k=6), key=lambda at: any(data[at : at + 4]))
    if chance.random() < 0.5:
        return data[:at] + (mutate_bytes(data[at : at + 8]) + data[at : at + 8])[:8] + data[at + 8 :]
    (old,) = struct.unpack_from("<I", data, at := at - at % 4 * chance.randrange(2))
    new = chance.choice([0, 1, old + 1, old - 1, old + 4, old * 2, len(data), 4096, 2**31 - 1, 2**31, -4, -1])
    return data[:at] + struct.pack("<I", new % 2**32) + data[at + 4 :]


def check(data, folder):
    tagger = pycrfsuite.Tagger()
    tagger.open_inmemory(data)
    labels = tagger.tag(_X[0])
    assert len(labels) == len(_X[0]) and set(labels) <= set(tagger.labels())
    assert 0 <= tagger.probability(labels) <= 1.001 and 0 <= tagger.marginal(labels[1], 1) <= 1.001
    if zlib.crc32(data) % 4 == 0:  # these take longer, and start from the same reader
        tagger.dump(folder / "dump") if zlib.crc32(data) % 64 == 0 else tagger.info()
        estimator = seqlab.load(data)
        assert estimator.classes_ == tagger.labels() and estimator.predict(_X[:1]) == [labels]
        assert all(isinstance(name, str) for name, _ in estimator.state_features_)
