"""What a fitted estimator has learned, against sums over every path."""

import itertools
import math
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import seqlab
from seqlab import CRF, SSVM, DataError, ModelError, chain


def noisy_data(size, seed=0, labels="ABC"):
    draw = random.Random(seed)
    y = [draw.choices(labels, k=draw.randint(1, 4)) for _ in range(size)]
    X = [
        [
            {
                f"w:{draw.choice(label * 3 + labels)}": 1,
                "v": draw.gauss(ord(label) - 66, 1),
                "up": draw.random() < 0.3,
            }
            for label in gold
        ]
        for gold in y
    ]
    return X, y


def path_scores(crf, tokens):
    """{labels: score} for every path, from the readable weights alone."""
    return {
        path: sum(crf.transition_features_.get(pair, 0) for pair in itertools.pairwise(path))
        + sum(
            value * crf.state_features_.get((name, label), 0)
            for token, label in zip(tokens, path, strict=True)
            for name, value in token.items()
        )
        for path in itertools.product(crf.classes_, repeat=len(tokens))
    }


def probabilities(crf, tokens, keep=lambda path: True):
    weights = {path: math.exp(score) for path, score in path_scores(crf, tokens).items() if keep(path)}
    return {path: weight / sum(weights.values()) for path, weight in weights.items()}


def loss(crf, tokens, gold):
    paths = probabilities(crf, tokens).items()
    return -math.log(sum(p for path, p in paths if all(g in (None, a) for g, a in zip(gold, path, strict=True))))


@pytest.fixture(scope="module")
def crf():
    return CRF().fit(*noisy_data(40))


def test_the_objective_with_weights_and_unknown_labels():
    X, y = noisy_data(20)
    y = [[None if (index + at) % 4 == 0 else label for at, label in enumerate(gold)] for index, gold in enumerate(y)]
    shares = [index % 3 for index in range(len(X))]
    crf = CRF(c1=0.3, c2=0.2).fit(X, y, sample_weight=shares)
    weights = np.array([*crf.state_features_.values(), *crf.transition_features_.values()])
    total = sum(share * loss(crf, tokens, gold) for share, tokens, gold in zip(shares, X, y, strict=True))
    assert crf.objective_ == pytest.approx(total + 0.3 * abs(weights).sum() + 0.2 * weights @ weights, rel=1e-4)
    assert crf.converged_
    assert crf.history_[-1]["objective"] == pytest.approx(crf.objective_, rel=1e-3)


def test_a_sequence_with_every_label_unknown_adds_nothing(crf):
    X, y = noisy_data(40)
    more = CRF().fit([*X, X[0]], [*y, [None] * len(X[0])])
    assert more.objective_ == pytest.approx(crf.objective_, rel=1e-3)


@pytest.mark.parametrize("all_pairs", [True, False])
def test_the_optimum_is_crfsuites(all_pairs, tmp_path):
    pycrfsuite = pytest.importorskip("pycrfsuite")
    X, y = noisy_data(30)
    X = [
        [{**token, "v": abs(token["v"]), f"up{ord(label)}": False} for token, label in zip(*pair, strict=True)]
        for pair in zip(X, y, strict=True)
    ]
    X[0][0] |= {"up65": True, "up66": True, "up67": True}
    trainer = pycrfsuite.Trainer(
        params={"feature.possible_states": all_pairs, "feature.possible_transitions": True}, verbose=False
    )
    for pair in zip(X, y, strict=True):
        trainer.append(*pair)
    trainer.train(str(tmp_path / "model"))
    crf = CRF(all_pairs=all_pairs, tolerance=1e-6).fit(X, y)
    assert crf.objective_ == pytest.approx(trainer.logparser.last_iteration["loss"], rel=1e-4)


def test_predictions_against_every_path(crf):
    X, _ = noisy_data(10, seed=1)
    found = zip(X, crf.predict(X), crf.predict_marginals(X), crf.predict_n_best(X, 5), strict=True)
    for tokens, best, marginals, ranked in found:
        paths = probabilities(crf, tokens)
        order = sorted(paths, key=paths.get, reverse=True)[:5]
        assert tuple(best) == order[0]
        assert [(tuple(one.labels), one.probability) for one in ranked] == [
            (path, pytest.approx(paths[path], abs=1e-5)) for path in order
        ]
        for at, marginal in enumerate(marginals):
            expected = {label: sum(p for path, p in paths.items() if path[at] == label) for label in "ABC"}
            assert marginal == pytest.approx(expected, abs=1e-5)


def test_pinned_and_ruled_out_labels(crf):
    tokens = [{"w:A": 1}] * 3
    options = {"pinned": [None, {0: "B", 1: ["B", "C"]}], "ruled_out": [None, {2: "A"}]}
    paths = probabilities(crf, tokens, lambda path: path[0] == "B" and "A" not in path)
    assert crf.predict([tokens, tokens], **options) == [
        *crf.predict([tokens]),
        list(max(paths, key=paths.get)),
    ]
    ranked = crf.predict_n_best([tokens, tokens], 10, **options)[1]
    assert {tuple(one.labels): one.probability for one in ranked} == pytest.approx(paths, abs=1e-5)
    with pytest.raises(DataError, match="sequence 1, token 2"):
        crf.predict([tokens, tokens], pinned=[None, {2: "A"}], ruled_out=[None, {2: "A"}])


def test_weights_as_arrays(crf):
    assert crf.feature_names_ == ("up", "v", "w:A", "w:B", "w:C")
    expected = [[crf.state_features_[name, label] for label in crf.classes_] for name in crf.feature_names_]
    assert crf.weights().tolist() == expected
    assert crf.weights(["unseen", "v"]).tolist() == [[0, 0, 0], expected[1]]
    assert crf.transitions_[0, 1] == crf.transition_features_[tuple(crf.classes_[:2])]


def test_a_long_sequence_is_scored_in_pieces(crf):
    values = np.random.default_rng(0).normal(size=40_000)
    tokens = [{"v": value, "w": "A"} for value in values.tolist()]
    emissions = crf.emissions([tokens])[0]
    assert np.allclose(emissions, values[:, None] * crf.weights(["v"]) + crf.weights(["w:A"]), atol=1e-5)
    path = chain.viterbi(emissions, crf.transitions_)
    assert crf.predict([tokens]) == [[crf.classes_[label] for label in path.labels]]


def test_threads_change_nothing(crf):
    X, y = noisy_data(2000, seed=2)
    assert CRF().fit(X, y, threads=2).to_bytes() == CRF().fit(X, y).to_bytes()
    assert crf.predict(X * 20, threads=3) == crf.predict(X) * 20
    parts = [X[start::8] for start in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(crf.predict_marginals, parts)) == [crf.predict_marginals(part) for part in parts]


def test_the_dev_set_chooses_the_weights():
    dev = noisy_data(50, seed=3)
    crf = CRF(c2=0).fit(*noisy_data(10), dev=dev)
    assert crf.score(*dev) == max(record["dev_score"] for record in crf.history_)


def test_further_training_for_no_iterations_keeps_the_weights():
    first = CRF().fit([[["take"], ["aspirin"]]], [["O", "B-DRUG"]])
    saved = first.to_bytes()
    second = CRF(max_iterations=0).fit([[["fever"]]], [["B-SIGN"]], start=first)
    assert second.classes_ == ["O", "B-DRUG", "B-SIGN"]
    assert second.state_features_ == first.state_features_
    assert second.transition_features_ == first.transition_features_
    assert first.to_bytes() == saved


def test_further_training_penalises_the_change(crf):
    X, y = noisy_data(15, seed=4, labels="CD")
    further = CRF(c2=0.5).fit(X, y, start=crf)
    old, new = ({**one.state_features_, **one.transition_features_} for one in (crf, further))
    change = sum((weight - old.get(pair, 0)) ** 2 for pair, weight in new.items())
    total = sum(loss(further, *pair) for pair in zip(X, y, strict=True))
    assert further.objective_ == pytest.approx(total + 0.5 * change, rel=1e-4)
    assert further.predict([[{"w:A": 3}], [{"w:D": 3}]]) == [["A"], ["D"]]

    stopped = CRF().fit(X, y, start=crf, dev=noisy_data(40))
    assert stopped.score(*noisy_data(40)) == max(record["dev_score"] for record in stopped.history_)


def test_the_ssvm_has_the_same_interface(crf):
    X, y = noisy_data(40)
    ssvm = SSVM(c=40).fit(X, y, sample_weight=[1] * 40, dev=(X, y), start=crf)
    loaded = seqlab.load(ssvm.to_bytes())
    assert (type(loaded), loaded.c) == (SSVM, 40)
    assert loaded.predict(X) == [list(max(paths, key=paths.get)) for paths in (path_scores(ssvm, x) for x in X)]
    with pytest.raises(ModelError, match="not a CRF"):
        CRF.load(ssvm.to_bytes())


def test_use_before_fit(tmp_path):
    crf = CRF()
    for call in (
        lambda: crf.predict([]),
        lambda: crf.save(tmp_path / "m"),
        lambda: CRF().fit([], [], start=crf),
    ):
        with pytest.raises(ModelError, match="has not been fitted"):
            call()
    assert not hasattr(crf, "classes_")
    assert not list(tmp_path.iterdir())


def test_parameters():
    crf = CRF(c1=0.5)
    assert crf.set_params(solver="lbfgs") is crf
    assert repr(crf) == repr(CRF(**crf.get_params())) == "CRF(c1=0.5, solver='lbfgs')"
    with pytest.raises(ValueError, match="no parameter 'c3'"):
        crf.set_params(c1=2, c3=1)
    assert crf.c1 == 0.5


def test_scikit_learn_can_clone_and_search(crf):
    selection = pytest.importorskip("sklearn.model_selection")
    from sklearn.base import clone

    assert not hasattr(clone(crf), "classes_")
    search = selection.GridSearchCV(CRF(), {"c1": [1000, 0]}, cv=2, error_score="raise").fit(*noisy_data(40))
    assert search.best_estimator_.state_features_ == crf.state_features_
