"""The perceptron, passive-aggressive and AROW, against the reference."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqlab
from dense_data import all_weights, dense_problem
from seqlab import AROW, DataError, PassiveAggressive, Perceptron
from seqlab.reference import online as reference
from seqlab.training import learner_class, recipe_of
from toy_sequences import toy_sequences

LEARNERS = [Perceptron, PassiveAggressive, AROW]
RULES = [
    (Perceptron, {}, {"rule": "perceptron", "averaging": True}),
    (PassiveAggressive, {"c": 0.05}, {"rule": "linear", "averaging": True}),
    (PassiveAggressive, {"slack": "squared", "c": 0.3, "averaging": False}, {"rule": "squared"}),
    (PassiveAggressive, {"slack": "none", "error_sensitive": False}, {"rule": "none", "averaging": True}),
    (AROW, {"variance": 0.5, "gamma": 2}, {"rule": "arow", "averaging": False}),
]


@pytest.mark.parametrize(("kind", "options", "rule"), RULES)
@settings(max_examples=6)
@given(st.integers(0, 999), st.integers(2, 4))
def test_the_weights_are_those_of_some_order_of_visits(kind, options, rule, seed, num_labels):
    X, y = dense_problem(seed, 2, num_labels, 3)
    found = all_weights(kind(**options, max_iterations=2).fit(X, y, seed=seed), 3)
    given_rule = {name: value for name, value in options.items() if name != "slack"} | rule
    orders = itertools.product(itertools.permutations(zip(X, y, strict=True)), repeat=2)
    expected = [reference.train(first + second, 3, num_labels, **given_rule) for first, second in orders]
    assert min(np.abs(found - weights).max() for weights in expected) < 1e-4


@pytest.mark.parametrize("kind", [*LEARNERS, seqlab.CRF, seqlab.SSVM])
def test_only_seen_pairs_get_weights(kind):
    X, y = toy_sequences(60)
    seen = {(f"word:{t['word']}", label) for pair in zip(X, y, strict=True) for t, label in zip(*pair, strict=True)}
    learned = {pair for pair in kind(all_pairs=False).fit(X, y).state_features_ if pair[0].startswith("word:")}
    assert learned <= seen and len(learned) > 0.8 * len(seen)
    assert not {pair for pair in kind().fit(X, y).state_features_ if pair[0].startswith("word:")} <= seen


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_model_repeats_and_is_saved_as_its_class(kind):
    X, y = toy_sequences(40)
    estimator = kind(max_iterations=8).fit(X, y)
    assert estimator.score(X, y) > 0.85
    assert estimator.to_bytes() == kind(max_iterations=8).fit(X, y, threads=2).to_bytes()
    assert estimator.to_bytes() != kind(max_iterations=8).fit(X, y, seed=1).to_bytes()
    loaded = seqlab.load(estimator.to_bytes())
    assert type(loaded) is kind and loaded.get_params() == estimator.get_params()
    assert loaded.predict(X) == estimator.predict(X)


@pytest.mark.parametrize("kind", LEARNERS)
def test_weights_of_sequences_and_stopping(kind):
    X, y = [[["a"]], [["a"]], [["b"]]], [["A"], ["B"], ["A"]]
    assert kind().fit(X, y, sample_weight=[0, 1, 1]).predict(X) == [["B"], ["B"], ["A"]]
    assert not kind(max_iterations=5).fit(X, y).converged_
    stopped = kind(epsilon=1e-6).fit(X[1:], y[1:])
    assert stopped.converged_ and len(stopped.history_) < 5 and stopped.objective_ == 0


@pytest.mark.parametrize("name", ["perceptron", "passive-aggressive", "arow"])
def test_a_tagger_by_name_is_as_sure_as_it_is_right(name, tmp_path):
    def noisy(count, seed):
        chance, path = np.random.default_rng(seed), tmp_path / f"{seed}.conll"
        words = chance.integers(40, size=(count, 4))
        marked = (words < 15) ^ (chance.random(words.shape) < 0.1)
        rows = [
            [f"w{chr(97 + w // 9)}{w % 9} {'B-X' if m else 'O'}\n" for w, m in zip(*pair, strict=True)]
            for pair in zip(words, marked, strict=True)
        ]
        path.write_text("\n".join(map("".join, rows)))
        return seqlab.read(path)

    training, held_out = noisy(800, 0), noisy(200, 1)
    tagger = seqlab.train(
        training, learner=name, features=seqlab.Template("U0:%x[0,0]\nU1:%x[0,0]\nU2\nB"), keep_rare=True
    )
    found = tagger.annotate(held_out, confidence=True)
    scores = seqlab.evaluate(held_out, found)
    assert scores.f1 > 0.7
    assert np.mean([s.confidence for doc in found for s in doc.spans]) == pytest.approx(scores.precision, abs=0.1)
    recipe = recipe_of(start=tagger)
    idle = learner_class(name, recipe).for_recipe(recipe, max_iterations=0)
    unchanged = seqlab.train(training, learner=idle, start=tagger, keep_rare=True)
    assert [doc.spans for doc in unchanged.annotate(held_out)] == [doc.spans for doc in found]


@pytest.mark.parametrize(
    ("learner", "y", "error", "message"),
    [
        (Perceptron(), [["A", None]], DataError, "unknown labels"),
        (Perceptron(max_iterations=-1), [["A", "B"]], ValueError, "max_iterations"),
        (PassiveAggressive(slack="cubic"), [["A", "B"]], ValueError, "none, linear, squared"),
        (PassiveAggressive(c=0), [["A", "B"]], ValueError, "c must be above 0"),
        (AROW(gamma=float("nan")), [["A", "B"]], ValueError, "gamma"),
    ],
)
def test_bad_settings(learner, y, error, message):
    with pytest.raises(error, match=message):
        learner.fit([[["a"], ["b"]]], y)
