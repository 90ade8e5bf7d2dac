"""The core against its twins, at sizes and scores that reach each branch of the kernels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from seqlab import chain
from seqlab.chain.batch import ChainBatch
from seqlab.reference import chain as twin

WIDTHS = [1, 2, 3, 4, 5, 8, 9, 13, 16, 17, 22, 25, 32, 33, 45, 49, 64, 65, 85, 129, 165]


def allowed_pairs(pattern, num_labels, random):
    if pattern == "bioes":
        # O, all B, all S, then I and E of each type. A label names the type that it leaves open or needs.
        num_types = (num_labels - 1) // 4
        opens, needs = np.full(num_labels, -1), np.full(num_labels, -1)
        opens[1 : 1 + num_types] = opens[num_labels - 2 * num_types :: 2] = range(num_types)
        needs[num_labels - 2 * num_types :] = np.repeat(range(num_types), 2)
        return opens[:, None] == needs
    if pattern == "blocks":
        blocks = random.random((num_labels // 16 + 1,) * 2) < 0.3
        allowed = np.kron(blocks, np.ones((16, 16), bool))[:num_labels, :num_labels]
        allowed[0, 0] = True
        return allowed
    return np.ones((num_labels, num_labels), bool)


def falls_back(emissions, transitions):
    return ChainBatch(emissions, transitions, None, None, None, 1).core.count_fallbacks() > 0


def assert_matches_twin(emissions, transitions):
    labels, score = chain.viterbi(emissions, transitions)
    expected = twin.viterbi(emissions, transitions)
    assert_array_equal(labels, expected.labels)
    assert score == expected.score
    for name in ("log_partition", "marginals", "pair_marginals", "transition_counts"):
        found, expected = (getattr(module, name)(emissions, transitions) for module in (chain, twin))
        assert np.all(abs(found - expected) <= 2e-5 + 2e-6 * abs(expected)), name
    spans = [(1, labels[1:4], labels[-1]), (0, labels[:2])]
    assert_allclose(
        chain.span_probability(emissions, transitions, spans),
        twin.span_probability(emissions, transitions, spans),
        atol=2e-5,
    )


def eighths(random, scale, shape):
    return np.round(random.normal(0, scale, shape) * 8) / 8


@pytest.mark.parametrize("pattern", ["dense", "bioes", "blocks", "per token"])
@pytest.mark.parametrize("num_labels", WIDTHS)
def test_every_width_on_the_fast_path(num_labels, pattern):
    random = np.random.default_rng(num_labels)
    num_tokens = 140 if num_labels < 20 else 36 if num_labels < 50 else 7
    emissions = eighths(random, 3, (num_tokens, num_labels))
    emissions[:, 1:][random.random((num_tokens, num_labels - 1)) < 0.1] = -np.inf
    emissions[::2, 0] += 8  # label 0 leads, so Viterbi prunes
    matrices = (num_tokens - 1,) if pattern == "per token" else ()
    transitions = eighths(random, 2, (*matrices, num_labels, num_labels))
    transitions[..., ~allowed_pairs(pattern, num_labels, random)] = -np.inf
    assert_matches_twin(emissions, transitions)
    assert not falls_back(emissions, transitions)


@pytest.mark.parametrize("num_labels", [5, 22, 85])
@pytest.mark.parametrize("scale", [0, 10, 20, 40, 300])
def test_from_all_ties_to_underflow(num_labels, scale):
    random = np.random.default_rng(scale)
    transitions = eighths(random, scale, (num_labels, num_labels))
    transitions[~allowed_pairs("bioes", num_labels, random)] = -np.inf
    emissions = eighths(random, scale, (12, num_labels))
    assert_matches_twin(emissions, transitions)
    assert_allclose(
        [path.score for path in chain.n_best(emissions[:3], transitions, 4)],
        [path.score for path in twin.n_best(emissions[:3], transitions, 4)],
    )


@pytest.mark.parametrize("num_labels", [2, 70])
@pytest.mark.parametrize("order", [(1, -1), (-1, 1), (1, -1, -1, 1), (-1, 1, 1, -1)])
def test_a_path_that_underflows_and_comes_back_is_counted(num_labels, order):
    """Two paths that never meet tie in the end, though small steps put one 120 behind on the way."""
    transitions = np.where(np.eye(num_labels), 0, -np.inf)
    emissions = np.full((12 * len(order), num_labels), -np.inf)
    emissions[:, 0], emissions[:, -1] = 0, np.repeat(order, 12) * 10
    assert_allclose(chain.marginals(emissions, transitions)[:, [0, -1]], 0.5, atol=1e-6)
    assert falls_back(emissions, transitions)


def test_a_transition_that_underflows_can_still_be_the_way():
    transitions = np.array([[0, -100], [-np.inf, 0]])
    emissions = np.array([[0, -np.inf]] + [[0, 10]] * 11)
    assert_matches_twin(emissions, transitions)


@pytest.mark.parametrize("mask", [-1e4, -1e30, np.finfo(np.float32).min])
def test_a_finite_mask_acts_as_forbidden_and_stays_on_the_fast_path(mask):
    random = np.random.default_rng(0)
    emissions, scores, allowed = (
        eighths(random, 2, (20, 9)),
        eighths(random, 1, (9, 9)),
        allowed_pairs("bioes", 9, random),
    )
    masked, forbidden = np.where(allowed, scores, mask), np.where(allowed, scores, -np.inf)
    assert_array_equal(chain.viterbi(emissions, masked).labels, twin.viterbi(emissions, forbidden).labels)
    assert_allclose(chain.marginals(emissions, masked), twin.marginals(emissions, forbidden), atol=1e-5)
    assert not falls_back(emissions, masked)


@pytest.mark.parametrize("scale", [1e6, 1e30])
@pytest.mark.parametrize("num_labels", [3, 40])
def test_huge_scores_give_marginals_that_sum_to_one(num_labels, scale):
    random = np.random.default_rng(0)
    emissions = random.normal(0, scale, (50, num_labels)).astype(np.float32)
    transitions = random.normal(0, scale, (num_labels, num_labels)).astype(np.float32)
    labels, score = twin.viterbi(emissions, transitions)
    assert_allclose(chain.marginals(emissions, transitions), np.eye(num_labels)[labels], atol=1e-6)
    assert_allclose(chain.pair_marginals(emissions, transitions).sum(axis=(1, 2)), 1, atol=1e-6)
    assert_allclose(chain.log_partition(emissions, transitions), score, rtol=1e-6)
    assert_array_equal(chain.viterbi(emissions, transitions).labels, labels)


def test_a_huge_score_that_no_path_reaches_changes_nothing():
    transitions = np.array([[0, 1, -np.inf]] * 3)
    emissions = np.array([[0, 1, 2], [1, 0, 1e30], [0, 2, 0]])
    assert_matches_twin(emissions, transitions)


def test_a_million_tokens_keep_their_precision():
    """With equal rows of transitions the tokens are independent, so the answer is known. Equal tokens make
    rounding errors add up rather than cancel."""
    num_tokens, row = 1_000_000, np.array([0.25, -0.5, 1.0], np.float32)
    emissions = np.tile(np.array([30.1, 30.7, 29.4], np.float32), (num_tokens, 1))
    emissions[-2] = 30 - row + [0, 0.001, 0]
    transitions = np.tile(row, (3, 1))
    scores = emissions.astype(np.float64)
    scores[1:] += row
    log_sums = np.log(np.exp(scores).sum(axis=1))
    expected = np.exp(scores - log_sums[:, None])

    labels, score = chain.viterbi(emissions, transitions)
    assert_array_equal(labels, scores.argmax(axis=1))
    assert_allclose(score, scores.max(axis=1).sum(), rtol=1e-6)
    assert_allclose(chain.log_partition(emissions, transitions), log_sums.sum(), rtol=1e-8)
    assert abs(chain.marginals(emissions, transitions) - expected).max() < 1e-5
    assert_allclose(chain.transition_counts(emissions, transitions), expected[:-1].T @ expected[1:], rtol=2e-4)
    assert np.flatnonzero(chain.n_best(emissions, transitions, 2)[1].labels != labels).tolist() == [num_tokens - 2]
