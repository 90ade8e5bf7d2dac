"""Vector files, against gensim's own reader and writer."""

import gzip
import random

import numpy as np
import pytest
from gensim.models import KeyedVectors

from seqlab import DataError
from seqlab.words import Vectors, vectors

WORDS, MATRIX = ["knee", "été", "7"], np.array([[0.5, -1e-3], [2, 3], [0.1, 0]], np.float32)
ROWS = "knee 0.5 -1e-3\nété 2 3\n7 0.1 0\n"


def check(found):
    assert found.words == WORDS and np.array_equal(found.matrix, MATRIX)


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_gensim_and_seqlab_read_each_others_files(tmp_path, name):
    Vectors(WORDS, MATRIX, private=True).save(tmp_path / name)
    assert Vectors.read(tmp_path / name).private
    theirs = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name.endswith("bin"))
    assert theirs.index_to_key == WORDS and np.array_equal(theirs.vectors, MATRIX)
    theirs.save_word2vec_format(str(tmp_path / "unnamed"), binary=name.endswith("bin"))
    check(Vectors.read(tmp_path / "unnamed"))


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        "3 2\n" + ROWS.replace("\n", " \n"),
        "\ufeff3 2\r\n\r\n" + ROWS.replace("\n", "\r\n").strip(),
        ROWS.replace(" ", "\t"),
        ROWS + "knee 9 9\n",
    ],
)
def test_text_files_as_they_come(tmp_path, content):
    (tmp_path / "vectors.vec.gz").write_bytes(gzip.compress(content.encode()))
    check(Vectors.read(tmp_path / "vectors.vec.gz"))


def test_words_with_blanks_or_cut_short(tmp_path):
    (tmp_path / "glove").write_bytes(b"a 1 2\n. . . 3 4\ncaf\xc3 5 6\n")
    (tmp_path / "control").write_bytes(b"2 2\na 0.5 0.25\n\x1a 0.5 0.25\n")
    assert Vectors.read(tmp_path / "control").matrix.tolist() == [[0.5, 0.25]] * 2
    assert Vectors.read(tmp_path / "glove").words == ["a", ". . .", "caf\ufffd"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "v:1: "),
        (b"a 1 2\nQuorvin 1\n", "v:2: "),
        (b"\n\na 1 2\nQuorvin 1.5 2.5 3.5\n", "v:4: "),
        (b"2 2\na 1 2\nQuorvin 1 nan\n", "v:3: "),
        (b"2 2\na 0.5 0.25\nb 0 0.5 0.25\n", "v:3: "),
        (b"3 2\na 1 2\nb 1 2\n", "promises 3"),
        (b"2 2\na " + bytes(8) + b"\nQuorvin " + bytes(5), "vector 2 is cut short"),
        (b"1 99999999\n", "v:1: "),
    ],
)
def test_cut_and_ragged_files(tmp_path, content, message):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(DataError, match=message) as error:
        Vectors.read(tmp_path / "v")
    assert "Quorvin" not in str(error.value).removeprefix(str(tmp_path))


def test_word2vec_learns_from_our_tokens_and_repeats():
    draw = random.Random(0)
    topics = [[f"{topic}{letter}" for letter in "abcdefghijklmnopqrst"] for topic in ("Heart", "Lung")]
    texts = [" ".join(draw.choices(topics[at % 2], k=30)) + "." for at in range(1000)] + ["Quorvin " * 9]
    found = vectors(texts, dimension=10)
    assert "quorvin" not in found and found.private
    assert found["hearta"] @ found["heartb"] > found["hearta"] @ found["lungb"]
    assert np.array_equal(found.matrix, vectors(texts, dimension=10).matrix)


def test_another_encoding_is_not_mended(tmp_path):
    (tmp_path / "v").write_bytes("niño 1 2\nmédico 3 4\ncafé 5 6\n".encode("cp1252"))
    with pytest.raises(DataError, match="v: this is not utf-8 text"):
        Vectors.read(tmp_path / "v")
    assert Vectors.read(tmp_path / "v", encoding="cp1252").words == ["niño", "médico", "café"]
