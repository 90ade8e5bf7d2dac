"""CRF++'s models, text and binary, and its data. An input is a model, or else data for a sound model."""

import zlib

import seqlab
from seqlab._core import crfpp as core
from seqlab.compat import crfpp
from seqlab.models.crfpp import STARTS, binary_of_text
from targets import in_blocks, outcome

LONGEST = 4000
WORDS = ["%x[0,0]", "%x[-1,1]", "\n\n", "\r\n", "\ufeff", "\nB", "\nU", "1e38", "-", "4294967295", "é", "\t", " "]
_MODEL = (
    "version: 100\ncost-factor: 1\nmaxid: 14\nxsize: 2\n\nB-X\nO\n\nU0:%x[0,0]\nU1:%x[-1,1]\nB\nB1:%x[0,1]\n\n"
    "0 B\n4 B1:y\n8 U0:a\n10 U0:é\n12 U1:_B-1\n\n" + "".join(f"{number % 5 - 1.5}\n" for number in range(14))
).encode()
_DATA = "a x O\né  y\tO\n\n skipped\r\nb y B-X".encode()


def seeds():
    return [_MODEL, binary_of_text(memoryview(_MODEL)), b"\xef\xbb\xbf" + _MODEL.replace(b"\n", b"\r\n"), _DATA]


def check(data, folder):
    _check_model(data) if data.startswith(STARTS) else _check_data(data)


def _labelled(model, blocks, n_best=2):
    pieces = []
    core.Labeller(*crfpp._parts(memoryview(model)), n_best, 2 * bool(n_best), 1).label(blocks, pieces.append)
    return b"".join(pieces)


def _check_model(model):
    assert _labelled(model, [_DATA]).count(b"# 0 ") >= 2
    if zlib.crc32(model) % 4 == 0:  # this takes longer, and starts from the same reader
        tagger = seqlab.load(model)
        sentence = [("a", "x"), ("é", "y")]
        assert set(tagger.tag_tokens([sentence])[0]) <= set(tagger.labels)
        assert abs(tagger.marginals(sentence).sum() - 2) < 0.01


def _check_data(data):
    """Where the blocks are cut makes no difference."""
    assert outcome(_labelled, _MODEL, [data], 0) == outcome(_labelled, _MODEL, in_blocks(data, 7), 0)
    _, labels, codes, _ = core.read_training_set([data], 1)
    assert labels == sorted(set(labels)) and set(codes.tolist()) == set(range(len(labels)))
