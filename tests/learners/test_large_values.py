"""A feature such as a year, given as a number, must not ruin a model in silence."""

import logging
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dense_data import all_weights, dense_problem
from seqlab import AROW, CRF, SSVM, PassiveAggressive, Perceptron
from seqlab.compat import pycrfsuite, svm_hmm
from seqlab.learners.linear_problem import LARGE, SolverOptions
from seqlab.reference import online as reference
from seqlab.training_set.recipe import RunOptions
from toy_sequences import toy_sequences, trained

X, Y = toy_sequences(400)
VALUES = {"year": lambda chance: chance.randint(2000, 2024), "count": lambda chance: int(chance.random() ** -1.3)}


def with_feature(name):
    chance = random.Random(0)
    return [[token | {name: VALUES[name](chance)} for token in xseq] for xseq in X]


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize("all_pairs", [True, False])
@pytest.mark.parametrize("kind", [CRF, SSVM, Perceptron, PassiveAggressive, AROW])
def test_accuracy_is_kept(kind, all_pairs, name):
    plain, large = (
        kind(all_pairs=all_pairs).fit(xs[:200], Y[:200]).score(xs[200:], Y[200:]) for xs in (X, with_feature(name))
    )
    assert plain > 0.8 and large > plain - 0.02


@pytest.mark.parametrize(
    ("learner", "rule"),
    [
        (Perceptron(max_iterations=4), {"rule": "perceptron", "averaging": True}),
        (PassiveAggressive(max_iterations=4), {"rule": "linear", "averaging": True}),
        (AROW(max_iterations=4), {"rule": "arow", "averaging": False}),
    ],
)
@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([10, 1e3, 1e8]))
def test_online_learners_take_the_steps_of_scaled_features(learner, rule, seed, scale):
    [x], [y] = dense_problem(seed, 1, 4, 3)
    x = x * [0.5, scale, 0.5]
    sizes = np.where((x**2).mean(axis=0) > LARGE**2, np.sqrt((x**4).sum(axis=0) / (x**2).sum(axis=0)), 1)
    found = all_weights(learner.fit([x], [y]), 3)
    found[:3] *= sizes[:, None]
    assert found == pytest.approx(reference.train([(x / sizes, y)] * 4, 3, 4, **rule), abs=1e-4)


def test_the_default_c_ignores_a_few_large_features_but_follows_many():
    def c_of(xs, ys):
        return SSVM(max_iterations=0).fit(xs, ys).c_

    assert c_of(with_feature("year"), Y) == pytest.approx(c_of([[t | {"year": 1} for t in xseq] for xseq in X], Y))
    xs, ys = dense_problem(0, 50, 3, 4)
    assert c_of([1000 * x for x in xs], ys) == pytest.approx(c_of([100 * x for x in xs], ys) / 100, rel=1e-3)


@pytest.mark.parametrize(
    ("train", "level"),
    [
        (lambda xs: SSVM().fit(xs[:20], Y[:20]), logging.WARNING),
        (lambda xs: CRF(max_iterations=3).fit(xs, Y), logging.WARNING),
        (lambda xs: Perceptron().fit(xs, Y), logging.INFO),
        (lambda xs: trained(pycrfsuite, "", xs, Y, "ap"), logging.WARNING),
    ],
)
def test_the_feature_is_named(train, level, caplog):
    with caplog.at_level(logging.INFO, "seqlab"):
        train(X)
        assert "Large" not in caplog.text
        train(with_feature("year"))
    assert [record.levelno for record in caplog.records if "feature 'year' (about 201" in record.message] == [level]


def test_the_largest_few_are_named_and_svm_hmm_gets_their_numbers(tmp_path, caplog):
    (tmp_path / "data").write_text("1 qid:1 2:1 5:10 6:-900 7:20 8:30 9:40\n2 qid:1 3:1\n")
    problem, *_ = svm_hmm.read_problem(str(tmp_path / "data"), transitions=True, transition_features=False)
    SSVM().solve(problem, SolverOptions(), RunOptions())
    assert "features 6 (about 900), 9 (about 40), 8 (about 30) and 2 more slow" in caplog.text
