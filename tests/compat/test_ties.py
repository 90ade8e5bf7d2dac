"""Paths of equal score go as in the tool whose model it is. The tools themselves are oracles where they are at hand."""

import lzma
import shutil
import struct
import subprocess

import numpy as np
import pycrfsuite as oracle
from hypothesis import given, settings
from hypothesis import strategies as st

import seqlab
from seqlab.compat import crfpp, svm_hmm
from seqlab.compat import pycrfsuite as ours
from seqlab.compat.sklearn_crfsuite import CRF
from seqlab.reference import ties as reference
from toy_sequences import opened, trained

FEATURES = 3


def tie_prone(seed, num_labels, rounded):
    """Weights [feature, label], matrices [from, to], and sentences [token, feature] whose tokens are mostly alike."""
    random = np.random.default_rng(seed)
    weights = random.normal(0, 0.3, (FEATURES, num_labels))
    matrices = random.normal(size=(FEATURES, num_labels, num_labels)) * [[[1]], [[0.1]], [[0.1]]]
    matrices[0] -= np.eye(num_labels)  # so the best paths go round in cycles, which may start anywhere
    if rounded:
        weights, matrices = weights.round(1), matrices.round(1)
    sentences = [np.ones((size, FEATURES)) for size in [1, 2, 700, *random.integers(3, 16, 40)]]
    for sentence in sentences:
        sentence[:, 1] = random.random(len(sentence)) < 0.15
    return weights, matrices, sentences


CASES = st.builds(tie_prone, st.integers(0, 9999), st.sampled_from([1, 2, 3, 5, 9, 17, 70]), st.booleans())


def in_order(terms):
    return sum(terms[1:], terms[0])


def crfsuite_model(path, weights, transitions):
    """Lets CRFsuite lay out a model with all pairs, and then puts these weights in."""
    labels = [str(label) for label in range(len(transitions))]
    params = {"feature.possible_states": True, "feature.possible_transitions": True, "max_iterations": 1}
    xseq = [{str(at): 1 + number * at for at in range(FEATURES)} for number in range(len(labels))]
    trained(oracle, path, [xseq, xseq[:1]], [labels, labels[:1]], params=params)
    file, attributes = bytearray(path.read_bytes()), list(opened(oracle, path).info().attributes)
    used_weights, used_transitions = np.zeros_like(weights), np.zeros_like(transitions)
    [start] = struct.unpack_from("<I", file, 28)
    for at in range(start + 12, start + 12 + 20 * struct.unpack_from("<I", file, start + 8)[0], 20):
        kind, source, label = struct.unpack_from("<III", file, at)
        wanted, used, row = (
            (transitions, used_transitions, source) if kind else (weights, used_weights, int(attributes[source]))
        )
        used[row, label] = wanted[row, label]
        struct.pack_into("<d", file, at + 12, used[row, label])
    path.write_bytes(file)
    return used_weights, used_transitions


@settings(max_examples=40)
@given(CASES, st.sampled_from([1, 0.37, 2020.1]))
def test_crfsuite(tmp_path_factory, case, value):
    (weights, matrices, sentences), path = case, tmp_path_factory.mktemp("ties") / "model"
    weights, transitions = crfsuite_model(path, weights, matrices[0])
    tagger, theirs = opened(ours, path), opened(oracle, path)
    for sentence in sentences:
        values = sentence * [1, value, value]
        xseq = [{str(at): number for at, number in enumerate(row) if number} for row in values.tolist()]
        emissions = in_order([values[:, [at]] * weights[at] for at in range(FEATURES)])
        expected = list(map(str, reference.decode("CRFsuite", emissions, [transitions] * len(xseq))))
        assert tagger.tag(xseq) == tagger.tag(ours.ItemSequence(xseq)) == theirs.tag(xseq) == expected


def test_unknown_words_with_a_model_that_crfsuite_trained(corpus, tmp_path):
    blocks = (
        lzma.decompress(corpus("ud-ewt/en_ewt-ud-train.conllu.xz").read_bytes()).decode().strip().split("\n\n")[:9999]
    )
    tokens = [[row for line in block.split("\n") if (row := line.split("\t"))[0].isdigit()] for block in blocks]
    X, y = ([[read(row) for row in rows] for rows in tokens] for read in (lambda row: [row[1]], lambda row: row[3]))
    trained(oracle, tmp_path / "model", X, y, "ap", {"max_iterations": 5})
    random = np.random.default_rng(0)
    unknown = [[item if random.random() < 0.25 else ["?!?"] for item in xseq] for xseq in X]
    expected = list(map(opened(oracle, tmp_path / "model").tag, unknown))
    assert CRF(model_filename=tmp_path / "model").predict(unknown).tolist() == expected
    assert seqlab.load(tmp_path / "model").predict(unknown) != expected  # so float32 alone does not pass this test


@settings(max_examples=30)
@given(CASES, st.sampled_from([1, 0.3]), st.integers(1, 3), st.integers(0, 1))
def test_crfpp(tmp_path_factory, case, cost, num_lines, verbosity):
    (weights, matrices, sentences), folder = case, tmp_path_factory.mktemp("ties")
    size, kinds = weights.shape[1], [[0], [0, 1], [1, 2, 0]][num_lines - 1]
    lines = ["U0:", "U1:%x[0,0]", "U2:", *(["B", "B1:%x[0,0]", "B2:"][kind] for kind in kinds)]
    places = {"B": 0, "B1:1": size**2, "B2:": 2 * size**2} | {
        name: 3 * size**2 + at * size for at, name in enumerate(["U0:", "U1:1", "U2:"])
    }
    numbers = [*matrices.ravel(), *weights.ravel()]
    parts = [
        ["version: 100", "cost-factor: 1", f"maxid: {len(numbers)}", "xsize: 1"],
        [f"{label:02}" for label in range(size)],
        lines,
        [f"{place} {name}" for name, place in places.items()],
        [repr(float(number)) for number in numbers],
    ]
    (folder / "text").write_text("\n\n".join(map("\n".join, parts)) + "\n")
    (folder / "model").write_bytes(crfpp.converted(str(folder / "text")))
    (folder / "data").write_text("".join("".join(f"{row[1]:.0f}\n" for row in rows) + "\n" for rows in sentences))

    expected = []
    for values in map(np.float32, sentences):
        emissions = in_order([values[:, [at]] * np.float32(weights[at]) for at in range(FEATURES)])
        transitions = in_order([values[:, at, None, None] * np.float32(matrices[at]) for at in kinds])
        expected += reference.decode("CRF++", cost * emissions.astype(float), cost * transitions.astype(float))
    printed, labeller = [], crfpp.labeller_for(str(folder / "model"), n_best=0, verbosity=verbosity, cost_factor=cost)
    crfpp.label(labeller, str(folder / "data"), printed.append)
    outputs = [b"".join(printed)]
    if shutil.which("crf_test"):
        outputs.append(subprocess.check_output(["crf_test", "-c", str(cost), "-m", "model", "data"], cwd=folder))
    for output in outputs:
        assert [int(line[2:4]) for line in output.splitlines() if b"\t" in line] == expected


@settings(max_examples=30)
@given(CASES, st.sampled_from([1, 0.37]), st.booleans())
def test_svm_hmm(tmp_path_factory, case, value, paired):
    (weights, matrices, sentences), folder = case, tmp_path_factory.mktemp("ties")
    weights, matrices, value = (np.float32(given).astype(float) for given in (weights, matrices, value))
    size = weights.shape[1]
    runs = [np.zeros((1, FEATURES)), weights.T, *[matrices[1].reshape(-1, 1) * [0, 1, 0]] * paired]
    numbers = [*np.zeros(size), *matrices[0].ravel(), 0, *np.concatenate(runs).ravel()]
    header = [0, 3, 1, 1, 1, "empty", len(numbers) + 1, FEATURES, size, 1, int(paired), 1, 2, 0]
    fields = "".join(f"{at}:{number:.9g} " for at, number in enumerate(numbers, 1) if number)
    (folder / "model").write_text("SVM-HMM Version V3.10\n" + "".join(f"{x}#\n" for x in header) + f"1 {fields}#\n")

    lines, expected = [], []
    for qid, sentence in enumerate(sentences, 1):
        values = sentence * [value, value, 1]
        lines += [f"1 qid:{qid} " + " ".join(f"{at}:{x:.9g}" for at, x in enumerate(row, 1) if x) for row in values]
        emissions = in_order([values[:, [at]] * weights[at] for at in range(FEATURES)])
        transitions = matrices[0] + paired * values[:, 1, None, None] * matrices[1]
        expected += reference.decode("SVM^hmm", emissions, transitions)
    (folder / "data").write_text("\n".join(lines) + "\n")
    outputs = [svm_hmm.classify(svm_hmm.read_model(str(folder / "model")), str(folder / "data")).predictions]
    if shutil.which("svm_hmm_classify"):
        subprocess.check_output(["svm_hmm_classify", "data", "model", "theirs"], cwd=folder)
        outputs.append((folder / "theirs").read_bytes())
    for output in outputs:
        assert [int(line) - 1 for line in output.split()] == expected
