import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import seqlab
from model_parts import damaged
from seqlab import CRF, Document, ModelError, Span, Tagger

NAMES = ["a\nb", "x --> y", "a\0b", "a\0c", "é", "😀", "\ud83d\ude00", ""]
X = [[[name] for name in NAMES]]
Y = [["B-药", "a\0", "a", "O", "O", "a", "B-药", "O"]]


@pytest.fixture(scope="module")
def crf():
    return CRF(c2=0.01, label_weights={"O": 2}).fit(X, Y)


def test_odd_names_come_back_unchanged(crf, tmp_path):
    path = tmp_path / "modèle" / "m.seqlab"
    path.parent.mkdir()
    crf.save(path)
    for loaded in (seqlab.load(path), CRF.load(path), pickle.loads(pickle.dumps(crf)), copy.deepcopy(crf)):
        assert type(loaded) is CRF
        assert loaded.feature_names_ == tuple(sorted(NAMES))
        assert loaded.state_features_ == crf.state_features_
        assert loaded.predict(X) == Y
        assert loaded.get_params() == crf.get_params()
        assert (loaded.objective_, loaded.converged_) == (crf.objective_, True)
        assert loaded.to_bytes() == path.read_bytes()


def test_the_file_has_the_settings_of_the_last_fit(crf):
    assert CRF.load(copy.copy(crf).set_params(c2=9).to_bytes()).c2 == 0.01


def test_features_without_weights_leave_no_name():
    crf = CRF(min_count=2).fit([[["often"], ["often", "Quorvin"], []]], [["A", "A", "B"]])
    assert b"often" in crf.to_bytes()
    assert b"Quorvin" not in crf.to_bytes()


def test_an_unfitted_estimator_can_be_pickled():
    assert pickle.loads(pickle.dumps(CRF(c1=2))).get_params() == CRF(c1=2).get_params()


def test_a_pickle_works_in_a_new_process_with_no_other_library(crf, tmp_path, monkeypatch):
    program = (
        "import pickle, sys; crf, X, Y = pickle.load(sys.stdin.buffer);"
        "assert crf.predict(X) == crf.fit(X, Y).predict(X) == Y;"
        "assert not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    subprocess.run([sys.executable, "-c", program], input=pickle.dumps((crf, X, Y)), check=True)
    assert not list(tmp_path.iterdir())


def test_each_class_loads_only_its_own(crf):
    tagger = seqlab.train([Document("a rash", [Span(2, 6, "X")])], keep_rare=True)
    with pytest.raises(ModelError, match="not an estimator"):
        CRF.load(tagger.to_bytes())
    with pytest.raises(ModelError, match="does not tag text"):
        Tagger.load(crf.to_bytes())


def test_a_file_that_is_cut_or_altered(crf):
    content = crf.to_bytes()
    for altered in (b"", content[:100], content[: len(content) // 2], content[:-1] + b"\xfe"):
        with pytest.raises(ModelError):
            seqlab.load(altered)


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("labels", lambda labels: labels[1:]),
        ("labels", lambda labels: [1, *labels[1:]]),
        ("labels", lambda labels: [labels[1], *labels[1:]]),
        ("width", lambda _: -1),
        ("kind", lambda _: "other"),
        ("training", lambda training: {**training, "learner": "other"}),
        ("training", lambda training: {**training, "c2": "high"}),
        ("converged", lambda _: None),
        ("objective", lambda _: "low"),
        ("names/sizes", lambda sizes: sizes[1:]),
        ("names/sizes", lambda sizes: sizes + 1),
        (
            "names/text",
            lambda text: np.frombuffer(("é" * (len(text) // 2)).encode().ljust(len(text)), np.uint8),
        ),
        ("names/text", lambda text: text | 0x80),
        ("weights/dense", lambda dense: dense * np.nan),
        ("weights/dense_keys", lambda keys: keys[::-1].copy()),
    ],
)
def test_parts_that_do_not_fit_under_a_good_checksum(crf, path, change):
    content = damaged(crf._fitted, path, change)
    for load in (seqlab.load, CRF.load):
        with pytest.raises(ModelError):
            load(content)
