"""The limits of docs/limits.md that no test of their own feature reaches, and inputs that once took quadratic time."""

import gzip
import json
import pickle
import struct

import numpy as np
import pytest

import seqlab
from invented_notes import notes
from model_parts import FEATURES, LAYER, SCORER, changed, damaged
from saved_models.outputs import FOLDER
from seqlab import DataError, Features, ModelError, Template, words
from seqlab._core import svm_hmm as svm_hmm_core
from seqlab.base import file_reading
from seqlab.compat import svm_hmm
from seqlab.formats.io import inputs
from seqlab.models.file import to_bytes
from seqlab.patterns import listed
from seqlab.words import tables


def saved(kind):
    return seqlab.load(FOLDER / f"{kind}.seqlab").model


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "a.txt", "wb") as file:
        file.truncate(2**40)  # a hole, which takes no room
    with pytest.raises(DataError, match=r"a\.txt: .*limit of 2,048 MB"):
        seqlab.read(tmp_path / "a.txt", format="text")


def test_a_file_that_unpacks_to_too_much(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "LARGEST_WHOLE", 1 << 20)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a\n" * 2**20) * 9 + b"never reached")
    with pytest.raises(DataError, match=r"a\.txt\.gz: .*limit of 1 MB"):
        seqlab.read(tmp_path / "a.txt.gz", format="text")


@pytest.mark.parametrize(
    "read",
    [
        lambda path: seqlab.read(path, format="jsonl"),
        lambda path: seqlab.read(path, format="pubtator"),
        lambda path: list(words.Terms(path)),
        words.Clusters.read,
        words.Thesaurus.read,
        lambda path: svm_hmm.read_problem(path, transitions=True, transition_features=False),
    ],
)
def test_a_huge_line(read, tmp_path, monkeypatch):
    monkeypatch.setattr(file_reading, "LONGEST_LINE", 1 << 20)
    (tmp_path / "a").write_bytes(b"\n" + b"a" * (2 << 20))
    with pytest.raises(DataError, match=r"a: a line is past the limit of 1 MB"):
        read(str(tmp_path / "a"))


@pytest.mark.parametrize(
    ("format", "start"), [("jsonl", '{"text": "", "a": '), ("json", '[{"text": "", "a": '), ("huggingface", '{"a": ')]
)
@pytest.mark.parametrize("value", ["[" * 100_000, '{"a":' * 100_000, "9" * 5000 + "}"], ids=["list", "dict", "number"])
def test_json_past_pythons_limits(format, start, value, tmp_path):
    (tmp_path / "a").write_text(start + value)
    with pytest.raises(DataError, match=r"a:1: the JSON is nested too deeply, .* too long a number"):
        seqlab.read(tmp_path / "a", format=format)


@pytest.mark.parametrize(
    "member", ['"a": %s', '"meta": {"a": %s}', '"spans": [{"start": 0, "end": 1, "label": "A", "a": %s}]']
)
def test_json_that_is_read_can_be_written_and_pickled(member, tmp_path):
    def read(depth):
        (tmp_path / "a.jsonl").write_text('{"text": "a", ' + member % ("[" * depth + "]" * depth) + "}")
        return seqlab.read(tmp_path / "a.jsonl")

    seqlab.write(pickle.loads(pickle.dumps(read(98))), tmp_path / "b.jsonl")
    assert seqlab.read(tmp_path / "b.jsonl") == read(98)
    with pytest.raises(DataError, match=r"a\.jsonl:1: .*past 100 levels"):
        read(100)


def test_xml_may_be_nested_to_any_depth(tmp_path):
    tags = "<a>" * 50_000 + '<NAME start="0" end="3" TYPE="DOCTOR"/>' + "</a>" * 50_000
    (tmp_path / "a.xml").write_text(f"<deIdi2b2><TEXT>Ann</TEXT><TAGS>{tags}</TAGS></deIdi2b2>")
    assert seqlab.read(tmp_path / "a.xml")[0].spans == [seqlab.Span(0, 3, "DOCTOR")]


@pytest.mark.parametrize(
    "record",
    [
        {"text": 1, "Quorvin was seen. " * 50: []},
        {"text": "a", "spans": [{"start": 0, "end": 9, "label": "A", "fragments": [[0, 9]] * 500}]},
    ],
)
def test_a_message_stays_short(record, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    with pytest.raises(DataError, match=r"a\.jsonl:1: .{20,250}$"):
        seqlab.read(tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Template("U\n" * 10_001), "line 10001: .* at most 10,000"),
        (lambda: Template("U" * 1_000_001), "limit of 1,000,000"),
        (lambda: Template.read("/dev/zero"), "limit of 1,000,000"),
        (lambda: Template("U%x[0,0]%c[55296]"), "half of a surrogate pair"),
        (lambda: Template("U%x[-9,0]"), "not from -8 to 8"),
        (lambda: Template("U%x[0,1024]"), "not below 1024"),
        (lambda: listed({"a": ["a"] * 1001}), "limit of 1,000"),
        (lambda: listed({"a": "a|" * 100_000 + "a"}), "limit of 200,000"),
        (lambda: listed({"a": "a1" * 5000}), "^.{50,300}$"),
        (lambda: seqlab.CRF().fit([[["a"]] * 4097], [range(4097)]), "limit of 4,096"),
    ],
)
def test_features_past_their_limits(make, message):
    with pytest.raises(DataError, match=message):
        make()


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        (words.Vectors, "1 20001\n", "1 to 20,000 numbers"),
        (words.Vectors, "99999999999 1\na 1\n", "promises 99,999,999,999"),
        (words.Thesaurus, "a " * 1002, "limit of 1,000"),
        (words.Clusters, "0" * 10_001 + " a 1", "10,000"),
    ],
    ids=["dimension", "count", "neighbours", "path"],
)
def test_word_files_past_their_limits(kind, content, message, tmp_path):
    (tmp_path / "a").write_text(content)
    with pytest.raises(DataError, match=message):
        kind.read(tmp_path / "a")


def test_a_few_vectors_of_the_highest_dimension_keep_their_angles():
    matrix = np.random.default_rng(0).normal(size=(3, 20_000)).astype(np.float32)
    rows = tables.of_values(["a", "b", "c"], matrix, np.ones(3, bool))["values"].reshape(3, -1) / 4
    assert rows @ rows.T == pytest.approx(1.5 * np.eye(3) - 0.5, abs=0.02)


def stacked(depth):
    plain = saved("arow")
    tree = plain.to_tree()
    for _ in range(depth):
        tree = changed(plain, f"{FEATURES}/models", lambda _, inner=tree: [inner])
    return to_bytes(tree)


def test_models_may_be_nested_eight_deep():
    deepest = seqlab.load(stacked(8))
    assert deepest.tag("Name: Ann Vole")
    for make in (
        lambda: seqlab.load(stacked(9)),
        lambda: seqlab.ensemble([deepest, FOLDER / "arow.seqlab"]),
    ):
        with pytest.raises(ModelError, match="at most 8 deep"):
            make()
    with pytest.raises(ModelError, match="at most 8 deep"):
        seqlab.train(notes(3, 0), features=Features(taggers=[deepest]))


@pytest.mark.parametrize(
    ("kind", "path", "change", "message"),
    [
        (
            "ensemble",
            SCORER,
            lambda old: old | {"members": [saved("template").to_tree()] * 1001, "weights": [0.5] * 1001},
            "at most 1,000 others",
        ),
        ("arow", f"{FEATURES}/patterns", lambda _: [["a", "a"]] * 1001, "limit of 1,000"),
        ("template", f"{FEATURES}/template", lambda _: "U\n" * 10_001, "at most 10,000"),
    ],
)
def test_a_model_file_is_held_to_the_same_limits(kind, path, change, message):
    content = damaged(saved(kind), path, change)
    with pytest.raises(ModelError, match=message):
        seqlab.load(content)


def test_sizes_of_names_whose_sum_would_overflow(recwarn):
    model = seqlab.load(FOLDER / "estimator-crf.seqlab")._fitted
    with pytest.raises(ModelError, match="names do not fit"):
        seqlab.load(damaged(model, "names/sizes", lambda sizes: np.full(len(sizes), 60_000, np.float16)))
    assert not recwarn.list


def test_a_position_past_the_text_is_named_printably(tmp_path):
    (tmp_path / "a.txt").write_text("pain")
    (tmp_path / "a.con").write_text('c="pain" 2:2\t2:3||t="problem"\n')
    with pytest.raises(DataError, match=r"no tokens at 2:2\\t2:3"):
        seqlab.read(tmp_path)


def test_a_huge_header():
    with pytest.raises(ModelError, match="limit of 64 MB"):
        seqlab.load(struct.pack("<Q", 1 << 40) + b'{"__metadata__"')


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        *(("crf", path) for path in (f"{SCORER}/weights/dense", f"{SCORER}/weights/sparse", f"{LAYER}/transitions")),
        ("context", f"{LAYER}/context/dense"),
    ],
)
def test_weights_whose_sums_would_overflow(kind, path):
    with pytest.raises(ModelError, match="1e20"):
        seqlab.load(damaged(saved(kind), path, lambda weights: np.full_like(weights, -1e30)))


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((3, 513, True, True), "a:10: .* 1 to 512"),
        ((3, 4097, True, False), "1 to 4,096"),
        ((10**7, 300, True, False), "2 billion"),
    ],
)
def test_a_model_of_svm_hmm_with_huge_counts(shape, message, tmp_path):
    shape = svm_hmm_core.Shape(*shape)
    header = svm_hmm._HEADER.format(title=svm_hmm._TITLE, highest_index=shape.dimension + 1, shape=shape)
    (tmp_path / "a").write_text(header + "1 #\n")
    with pytest.raises(ModelError, match=message):
        svm_hmm.read_model(str(tmp_path / "a"))


def test_svm_hmm_trains_no_model_that_it_would_refuse(tmp_path):
    (tmp_path / "a").write_text("513 qid:1 1:1\n")
    with pytest.raises(DataError, match="at most 512 labels"):
        svm_hmm.read_problem(str(tmp_path / "a"), transitions=True, transition_features=True)
