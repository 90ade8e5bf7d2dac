"""The CRF's gradient against finite differences, and its solvers against the reference."""

import logging
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqlab
from dense_data import PROBLEMS, all_weights, dense_problem
from seqlab import CRF, Document, Span, Template
from seqlab.reference import crf as reference


class Probe(CRF):
    """Checks the gradient of whatever task it is given, along random directions from a random point."""

    def _solve(self, task, **options):
        trainer, random = self._trainer(task, 1, 0), np.random.default_rng(0)
        weights = trainer.weights
        centre = random.normal(0, 0.2, len(weights))

        def loss_at(point):
            weights[:] = point
            return trainer.loss_and_gradient()

        _, gradient = loss_at(centre)
        assert np.abs(gradient).max() > 0.01 or len(task.labels.names) == 1
        for direction in [gradient / (np.linalg.norm(gradient) or 1), *random.normal(0, 0.3, (4, len(weights)))]:
            if self.all_pairs is False:
                direction *= gradient != 0  # a row has places for the pairs that were not seen
            slope = (loss_at(centre + 0.01 * direction)[0] - loss_at(centre - 0.01 * direction)[0]) / 0.02
            assert slope == pytest.approx(gradient @ direction, rel=0.01, abs=0.01)
        self.probed = True
        return super()._solve(task, **options)


@pytest.mark.parametrize("all_pairs", [None, True, False])
@pytest.mark.parametrize("features", [None, Template("U0:%x[0,0]\nU1:%x[-1,0]\nB\nB1:%x[0,0]")])
def test_the_gradient_of_a_tagger(features, all_pairs):
    documents = [
        Document("Ann has a red rash. Bo has none.", [Span(0, 3, "Name"), Span(10, 18, "Sign"), Span(20, 22, "?")]),
        Document("A rash and a rash and a rash", [Span(2, 6, "Sign")]),
        Document("Bo", [Span(0, 2, "Name")]),
    ]
    probe = Probe(max_iterations=0, all_pairs=all_pairs, label_weights={"Sign": 2})
    seqlab.train(documents, learner=probe, features=features, weights=[1, 0.5, 2], unknown_label="?", keep_rare=True)
    assert probe.probed


@settings(max_examples=25)
@given(PROBLEMS, st.booleans())
def test_the_gradient_on_real_values(problem, all_pairs):
    assert Probe(max_iterations=0, all_pairs=all_pairs).fit(*problem).probed


def recomputed(crf, X, y):
    w, size = all_weights(crf, X[0].shape[1]), len(crf.classes_)
    loss, *_ = reference.loss_and_gradient(X, y, w[:-size], w[-size:])
    return loss + crf.c1 * np.abs(w).sum() + crf.c2 * (w * w).sum()


@settings(max_examples=15)
@given(PROBLEMS, st.sampled_from([(0, 1), (0, 0.05), (0.5, 0), (0.3, 0.2)]))
def test_tiny_problems_reach_the_optimum(problem, penalties):
    (X, y), (c1, c2) = problem, penalties
    optimum = reference.minimum(X, y, len(y[0]), c1=c1, c2=c2)
    for solver in ["auto", "saga", "lbfgs"]:
        crf = CRF(c1=c1, c2=c2, solver=solver).fit(X, y)
        assert crf.converged_
        assert crf.objective_ == pytest.approx(recomputed(crf, X, y), rel=1e-4, abs=1e-5)
        assert crf.objective_ == pytest.approx(optimum, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("scales", [[1, 1, 1, 1], [1e-4, 1, 100, 1e5], [1e6] * 4, [1e-3] * 4])
@pytest.mark.parametrize("shift", [0, 30])
def test_badly_scaled_data_needs_no_tuning(scales, shift):
    X, y = dense_problem(0, 900, 3, 4)
    X = [(x + shift) * scales for x in X]
    exact = CRF(solver="lbfgs", tolerance=1e-7).fit(X, y)
    crf = CRF().fit(X, y)
    assert crf.converged_ and crf.history_[0]["solver"] == "saga"
    assert crf.objective_ == pytest.approx(exact.objective_, rel=1e-3)


@pytest.mark.parametrize("solver", ["saga", "lbfgs"])
def test_l1_gives_exact_zeros(solver):
    X, y = dense_problem(0, 900, 3, 2)
    noise = np.random.default_rng(0)
    X = [np.hstack([x, noise.normal(0, 0.1, (len(x), 20))]) for x in X]
    w = all_weights(CRF(c1=20, c2=0, solver=solver).fit(X, y), 22)
    assert w[:2].any() and not w[2:22].any()


@pytest.mark.parametrize("options", [{"solver": "saga"}, {"solver": "lbfgs"}, {"c1": 1}])
def test_threads_change_nothing(options):
    X, y = dense_problem(0, 900, 5, 4)
    assert len({CRF(**options).fit(X, y, threads=threads).to_bytes() for threads in (1, 2, 3)}) == 1


def test_stopping_early_is_said(caplog):
    with caplog.at_level(logging.WARNING, "seqlab"):
        crf = CRF(max_iterations=2).fit(*dense_problem(0, 50, 3, 2))
    assert not crf.converged_ and "before converging" in caplog.text


@pytest.mark.parametrize("outlier", [9999, 1e6])
@pytest.mark.parametrize("cells", [slice(1), slice(None)])
def test_an_outlier_is_no_reason_to_stop(outlier, cells):
    X, y = dense_problem(0, 900, 3, 4)
    without = CRF().fit(X[1:], y[1:]).objective_
    X[0][0, cells] = outlier
    best = min(CRF().fit(X, [[label, *y[0][1:]], *y[1:]]).objective_ for label in range(3))
    assert without < best < without + 25  # one label suits the outlier, and costs no more than a usual sentence


def test_l1_on_features_that_are_far_from_centred():
    X, y = dense_problem(0, 900, 3, 4)
    X = [np.hstack([x + 100, np.ones((len(x), 1))]) for x in X]
    exact = CRF(c1=1, c2=0, solver="lbfgs", tolerance=0, max_iterations=3000).fit(X, y)
    assert CRF(c1=1, c2=0).fit(X, y).objective_ == pytest.approx(exact.objective_, rel=0.005)


@pytest.mark.parametrize(
    ("settings", "num_tokens", "passes"),
    [
        ({}, 10**6, 5),
        ({}, 30_000, 10),
        ({}, 5000, 1000),
        ({"c1": 0.1}, 10**6, 1000),
        ({"solver": "lbfgs"}, 10**6, 1000),
    ],
)
def test_only_averaged_passes_over_much_data_are_cut_short_for_a_stand_in(settings, num_tokens, passes):
    crf = CRF(**settings)
    crf.history_ = [{"solver": settings.get("solver", "saga")}] * 20
    task = SimpleNamespace(dataset=SimpleNamespace(num_tokens=num_tokens))
    assert (crf._stand_in(task).max_iterations, crf.max_iterations) == (passes, 1000)
