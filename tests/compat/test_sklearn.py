"""The drop-in for sklearn-crfsuite, and seqlab's own estimators, under scikit-learn."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pycrfsuite
import pytest
import scipy.stats
import sklearn
import sklearn_crfsuite as oracle
from sklearn.base import clone
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    RandomizedSearchCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import seqlab
from seqlab.compat.sklearn_crfsuite import CRF, metrics, scorers, utils
from toy_sequences import LABELS, toy_sequences

X, Y = toy_sequences(40)
FITTED = ["classes_", "attributes_", "num_attributes_", "size_", "state_features_", "transition_features_"]


def words_only(sequences):
    return [[[token["word"]] for token in xseq] for xseq in sequences]


@pytest.mark.parametrize(
    ("estimator", "name", "bad", "good"),
    [
        (seqlab.CRF(), "c1", 100, 0),
        (seqlab.SSVM(), "max_iterations", 0, 20),
        (seqlab.Perceptron(), "max_iterations", 0, 5),
        (seqlab.PassiveAggressive(), "min_count", 1000, 1),
        (seqlab.AROW(), "max_iterations", 0, 5),
        (CRF(), "c1", 100, 0),
    ],
)
def test_clone_pipeline_and_searches(estimator, name, bad, good):
    assert clone(estimator).get_params() == estimator.get_params()
    pipeline = Pipeline([("features", FunctionTransformer(words_only)), ("labeller", estimator)])
    search = GridSearchCV(pipeline, {f"labeller__{name}": [bad, good]}, cv=2, error_score="raise").fit(X, Y)
    assert search.best_params_ == {f"labeller__{name}": good} and search.score(X, Y) > 0.7
    assert len(search.predict(X)) == len(X) and type(estimator).__name__ in search._repr_html_()
    assert cross_val_score(estimator, X, Y, cv=2, scoring=scorers.flat_accuracy, error_score="raise").min() > 0.4


OUR_KINDS = [seqlab.CRF, seqlab.SSVM, seqlab.Perceptron, seqlab.PassiveAggressive, seqlab.AROW]


@pytest.mark.parametrize("kind", OUR_KINDS)
@pytest.mark.parametrize("folds", [KFold(3, shuffle=True, random_state=0), LeaveOneOut()])
@pytest.mark.parametrize("longest", [1, None])
def test_cross_val_predict_gives_each_sequence_the_labels_of_its_fold(kind, folds, longest):
    xs, ys = ([items[:longest] for items in given[:9]] for given in (X, Y))
    expected = {}
    for train, test in folds.split(xs):
        fitted = kind().fit([xs[at] for at in train], [ys[at] for at in train])
        expected |= zip(test, fitted.predict([xs[at] for at in test]), strict=True)
    found = cross_val_predict(kind(), xs, ys, cv=folds)
    assert found.shape == (9,) and list(found) == [expected[at] for at in range(9)]


def test_cross_val_predict_with_a_pipeline_in_other_processes():
    pipeline = Pipeline([("features", FunctionTransformer()), ("labeller", seqlab.CRF())])
    found = cross_val_predict(pipeline, X, Y, cv=2, n_jobs=2)
    assert list(found) == list(cross_val_predict(seqlab.CRF(), X, Y, cv=2))


def test_predictions_are_a_list_to_numpy_too():
    found = seqlab.CRF().fit(X, Y).predict([X[0], X[0]])
    plain = list(found)
    assert found == plain and repr(found) == repr(plain) and np.array(found).shape == (2, len(X[0]))
    for use in (np.unique, np.concatenate, np.shape, lambda a: np.concatenate([a, a], axis=1), lambda a: np.ravel(a=a)):
        assert np.array_equal(use(found), use(plain))


@pytest.mark.parametrize("kind", [*OUR_KINDS, CRF])
def test_a_pipeline_scores_with_metadata_routing(kind):
    weights, expected = [1] + [0] * 39, kind().fit(X[20:], Y[20:])
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = Pipeline([("features", FunctionTransformer()), ("labeller", kind())]).fit(X[20:], Y[20:])
        assert pipeline.score(X, Y) == expected.score(X, Y)
        with pytest.raises(ValueError, match="set_score_request"):
            pipeline.score(X, Y, sample_weight=weights)
        pipeline[-1].set_score_request(sample_weight=True)
        assert pipeline.score(X, Y, sample_weight=weights) == expected.score(X[:1], Y[:1]) != expected.score(X, Y)


def test_requests_reach_fit_through_a_search():
    weights = np.arange(len(X)) % 3
    with sklearn.config_context(enable_metadata_routing=True):
        crf = seqlab.CRF().set_fit_request(sample_weight="importance", seed=True).set_score_request(sample_weight=False)
        search = GridSearchCV(pickle.loads(pickle.dumps(crf)), {"c2": [0.5]}, cv=2, error_score="raise")
        found = search.fit(X, Y, importance=weights, seed=3).best_estimator_
        with pytest.raises(TypeError, match="fit takes no 'weight'"):
            crf.set_fit_request(weight=True)
    assert found.to_bytes() == seqlab.CRF(c2=0.5).fit(X, Y, sample_weight=weights, seed=3).to_bytes()


def test_weights_in_a_score_count_for_each_known_token():
    crf = seqlab.CRF(c2=0.01).fit([[["a"], ["b"]]], [["A", "B"]])
    xs, ys = [[["a"], ["b"]], [["a"], ["b"]], []], [["A", "B"], ["B", None], []]
    assert crf.score(xs, ys, sample_weight=[1, 6, 9]) == 2 / 8
    for weights in ([0, 1], [0, 0]):
        with pytest.raises(seqlab.DataError, match="weight 0"):
            crf.score(xs[:2], [ys[0], [None, None]], sample_weight=weights)


def test_the_documented_workflow(capsys):
    crf = CRF(algorithm="lbfgs", max_iterations=100, all_possible_transitions=True)
    labels = [label for label in crf.fit(X, Y).classes_ if label != "O"]
    scorer = make_scorer(metrics.flat_f1_score, average="weighted", labels=labels)
    space = {"c1": scipy.stats.expon(scale=0.5), "c2": scipy.stats.expon(scale=0.05)}
    search = RandomizedSearchCV(crf, space, cv=2, n_iter=2, scoring=scorer, random_state=0, error_score="raise")
    best = search.fit(X, Y).best_estimator_
    assert "B-DRUG" in metrics.flat_classification_report(Y, best.predict(X), labels=labels, digits=3)
    assert best.size_ > 0 and len(best.transition_features_) > 5 and search.best_score_ > 0.6
    assert repr(crf) == "CRF(algorithm='lbfgs', all_possible_transitions=True, max_iterations=100)"
    assert capsys.readouterr() == ("", "")


def test_the_same_model_gives_the_same_answers(tmp_path):
    theirs = oracle.CRF(model_filename=str(tmp_path / "model")).fit(X, Y)
    crf = pickle.loads(pickle.dumps(CRF(model_filename=tmp_path / "model")))
    assert crf.get_params().keys() == theirs.get_params().keys() and crf.score(X, Y) == theirs.score(X, Y)
    for name in FITTED:
        assert getattr(crf, name) == getattr(theirs, name) and getattr(CRF(), name) is None
    for given in (X, [X[0], X[0]], [[], X[0]], []):
        found, expected = crf.predict(given), theirs.predict(given)
        assert (found.shape, found.dtype, found.tolist()) == (expected.shape, expected.dtype, expected.tolist())
        assert crf.predict_marginals(given).shape == theirs.predict_marginals(given).shape
    for found, expected in zip(crf.predict_marginals_single(X[0]), theirs.predict_marginals_single(X[0]), strict=True):
        assert found == pytest.approx(expected, abs=1e-5) and list(found) == list(expected)
    moved = CRF()
    moved.modelfile.name = tmp_path / "model"
    assert pickle.loads(pickle.dumps(moved)).classes_ == theirs.classes_
    crf.fit(X[:1], Y[:1])
    assert crf.modelfile.name == tmp_path / "model" and crf.size_ == os.path.getsize(tmp_path / "model") < theirs.size_


def test_each_setting_reaches_the_trainer():
    seen = {}

    class Spy(pycrfsuite.Trainer):
        def train(self, *arguments, **options):
            seen[len(seen)] = self.get_params()
            super().train(*arguments, **options)

    for options in [
        {"min_freq": 1, "all_possible_states": True, "c1": np.float64(0.5), "num_memories": 3, "max_linesearch": 9},
        {"algorithm": "l2sgd", "calibration_eta": 0.2, "calibration_max_trials": 3, "max_iterations": 2},
        {"algorithm": "pa", "pa_type": 2, "c": 0.5, "averaging": False},
    ]:
        for kind in (CRF, oracle.CRF):
            assert kind(**options, trainer_cls=Spy).fit(X[:3], Y[:3]).classes_
        assert seen[len(seen) - 1] == seen[len(seen) - 2]
    with pytest.raises(ValueError, match="c1"):
        CRF("ap", c1=1).fit(X, Y)


def test_dev_data_is_scored_and_printed(capsys):
    crf = CRF(verbose=True, max_iterations=4).fit(X[:30], Y[:30], X[30:], Y[30:])
    assert crf.training_log_.last_iteration["item_accuracy_float"] == crf.score(X[30:], Y[30:])
    printed = capsys.readouterr().out
    assert printed.count("Acc(item/seq)=") == 4 and "Iter 4 " in printed and "Support" in printed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CRF().fit(X[:2], Y[:1]), "y has fewer sequences than X"),
        (lambda: CRF().fit(X, Y, X[:1], Y[:2]), "X_dev has fewer"),
        (lambda: CRF().fit(X, Y, X), "both X_dev and y_dev"),
        (lambda: CRF().predict(X), "not been fitted"),
        (lambda: CRF().fit(X, Y).predict([X[0], [{"age": float("nan")}]]), "sequence 1, token 0"),
        (lambda: CRF().fit(X, Y).predict([X[0], None]), "sequence 1: .*None"),
        (lambda: metrics.flat_accuracy_score([["A"], ["B", "B"]], [["A", "B"], ["B"]]), "sequence 0"),
        (lambda: metrics.sequence_accuracy_score([["A"]], []), "1 sequences"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_metrics():
    true, found = [["A", "B"], ["B", "B"]], np.array([["A", "B"], ["A", "B"]], object)
    assert metrics.sequence_accuracy_score(true, found) == 0.5 and metrics.flat_accuracy_score(true, found) == 0.75
    assert metrics.flat_precision_score(true, found, pos_label="A") == 0.5
    assert metrics.flat_recall_score(true, found, pos_label="A") == 1
    assert metrics.flat_fbeta_score(true, found, 2, pos_label="A") == pytest.approx(5 / 6)
    assert "O" in metrics.flat_classification_report(Y, Y, labels=["O"]) and utils.flatten(true) == list("ABBB")
    assert 0 < scorers.sequence_accuracy(CRF().fit(X, Y), X, Y) < 1


def test_threads_share_a_model():
    crf, inputs = CRF().fit(X, Y), [xseq * 100 for xseq in X[:16]]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(crf.predict_marginals_single, inputs)) == list(map(crf.predict_marginals_single, inputs))


def test_a_temporary_file_exists_only_while_it_is_wanted():
    crf = CRF().fit(X, Y)
    name = crf.modelfile.name
    assert CRF(model_filename=name).classes_ == crf.classes_ and set(crf.classes_) == set(LABELS)
    del crf
    assert not os.path.exists(name)


def test_pickles_old_and_new_in_a_process_that_is_killed(tmp_path):
    theirs = oracle.CRF(c1=0.1).fit(X, Y, X, Y)
    older = pickle.loads(pickle.dumps(theirs))
    del older.model_filename, older.keep_tempfiles
    crfs = [theirs, older, CRF().fit(X, Y)]
    program = """if True:
        import os, pickle, sys, seqlab.compat
        seqlab.compat.install()
        crfs, X, labels = pickle.load(sys.stdin.buffer)
        assert {type(crf).__module__ for crf in crfs} == {"seqlab.compat.sklearn_crfsuite.estimator"}
        assert [pickle.loads(pickle.dumps(crf)).predict(X).tolist() for crf in crfs] == labels
        assert repr(crfs[1]) == "CRF(c1=0.1)" and crfs[0].training_log_.last_iteration["scores"]["O"].ref
        os.kill(os.getpid(), 9)
    """
    given = pickle.dumps((crfs, X, [crf.predict(X).tolist() for crf in crfs]))
    result = subprocess.run([sys.executable, "-c", program], input=given, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert result.returncode == -9 and not list(tmp_path.iterdir())
