"""`converged_` is a proof, `gap_` a true bound, and `stop_reason_` says what else happened."""

import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import invented_notes
import seqlab
from dense_data import PROBLEMS, all_weights, dense_problem
from seqlab import CRF, SSVM, Template
from seqlab.reference import crf as reference
from toy_sequences import rare_entities

PENALTIES = st.sampled_from([(0, 1), (0, 0.05), (0.5, 0), (0.3, 0.2)])


@settings(max_examples=25)
@given(PROBLEMS, PENALTIES, st.integers(1, 8))
def test_the_bound_of_lbfgs_is_the_references(problem, penalties, passes):
    (X, y), (c1, c2) = problem, penalties
    expected = []
    for limit in range(1, passes + 1):
        crf = CRF(c1=c1, c2=c2, solver="lbfgs", max_iterations=limit).fit(X, y)
        w, size = all_weights(crf, X[0].shape[1]), len(crf.classes_)
        expected.append(reference.lower_bound(X, y, w[:-size], w[-size:], c1=c1, c2=c2))
    assert expected[-1] - 2e-3 <= crf.objective_ - crf.gap_ <= max(expected) + 2e-3  # it may keep an earlier one


@settings(max_examples=6)
@given(st.integers(0, 999), PENALTIES, st.sampled_from([2, 3, 9]))
def test_the_bound_of_saga_rises_to_the_optimum_and_never_past_it(seed, penalties, num_labels):
    (X, y), (c1, c2) = dense_problem(seed, 60, num_labels, 2), penalties
    optimum = reference.minimum(X, y, num_labels, c1=c1, c2=c2)
    crf = CRF(c1=c1, c2=c2, solver="saga", tolerance=1e-5).fit(X, y)
    bounds = [step["dual"] for step in crf.history_ if step["solver"] == "saga"]
    assert 0.9 * optimum < max(bounds) <= optimum * (1 + 1e-5)


@pytest.mark.parametrize("features", [None, Template("U0:%x[0,0]\nU1:%x[-1,0]\nB\nB1:%x[0,0]")])
@pytest.mark.parametrize("further", [False, True])
def test_the_bound_holds_with_a_scheme_weights_margins_and_a_base_model(features, further):
    notes = invented_notes.notes(60, seed=0)
    options = {"features": features, "keep_rare": True}
    if further:
        options = {"start": seqlab.train(notes[:10], **options), "keep_rare": True}
    loose, exact = (CRF(tolerance=t, solver=s, label_weights={"O": 0.5}) for t, s in [(0.01, "saga"), (1e-6, "lbfgs")])
    for crf in (loose, exact):
        seqlab.train(notes, learner=crf, weights=[0.5, 2] * 30, **options)
    assert loose.converged_ and loose.history_[-1]["solver"] == "saga"
    assert loose.objective_ - loose.gap_ <= exact.objective_ and loose.objective_ <= 1.01 * exact.objective_


@pytest.mark.parametrize("tolerance", [0.1, 0.01, None])
def test_a_run_that_is_slow_and_uneven_claims_no_more_than_is_so(tolerance):
    X, y = rare_entities(1000)
    optimum = CRF(c2=0.1, solver="lbfgs", tolerance=1e-6, max_iterations=3000).fit(X, y).objective_
    for seed in range(4):
        crf = CRF(c2=0.1, tolerance=tolerance).fit(X, y, seed=seed)
        assert crf.converged_ and crf.objective_ - crf.gap_ <= optimum
        assert crf.objective_ <= optimum * (1 + (tolerance or 3e-4))


def test_what_cannot_be_proved_is_not_claimed(caplog):
    with caplog.at_level(logging.INFO, "seqlab"):
        crf = CRF(c2=0).fit(*dense_problem(0, 900, 3, 2))
    assert (crf.converged_, crf.stop_reason_) == (False, "settled") and "without proof" in caplog.text
    assert seqlab.load(crf.to_bytes()).stop_reason_ == "unknown"


@pytest.mark.parametrize("c", [1e4, 1e6, 1e8])
@pytest.mark.parametrize("solver", ["auto", "dual-ascent", "one-slack"])
def test_rounding_under_a_huge_c_is_not_called_convergence(solver, c):
    ssvm = SSVM(c=c, solver=solver).fit([[["a"], ["b"]]] * 20, [["A", "B"]] * 20)
    assert ssvm.objective_ - ssvm.gap_ <= 1 / 3 + 1e-6  # that is the optimum
    assert ssvm.objective_ <= 1.021 / 3 if ssvm.converged_ else ssvm.stop_reason_ == "settled"


@pytest.mark.parametrize("kind", [CRF, SSVM])
def test_the_built_in_features_stop_early_and_say_so(kind, caplog):
    notes, early, exact = invented_notes.notes(300, seed=0), kind(), kind(tolerance=0.01)
    with caplog.at_level(logging.INFO, "seqlab"):
        seqlab.train(notes, learner=exact)
        assert exact.converged_ and exact.gap_ <= 0.01 * exact.objective_ and "short of the optimum" not in caplog.text
        seqlab.train(notes, learner=early)
    assert (early.converged_, early.stop_reason_) == (False, "early") and "short of the optimum" in caplog.text


@pytest.mark.parametrize("kind", [CRF, SSVM])
def test_a_limit_and_a_dev_set_are_reasons_too(kind):
    X, y = dense_problem(0, 900, 3, 2)
    assert kind(max_iterations=1).fit(X, y).stop_reason_ == "limit"
    contrary = X[:50], [[(label + 1) % 3 for label in labels] for labels in y[:50]]
    stopped = kind(tolerance=0).fit(X, y, dev=contrary)
    assert (stopped.converged_, stopped.stop_reason_) == (False, "dev")
