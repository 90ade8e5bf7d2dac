"""The core and its twins against a list of every path."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from seqlab import DataError, chain
from seqlab.reference import chain as twin

# Floats hold every sum of these exactly, so ties are true ties.
PALETTES = {
    "ties": [0, 0, 0, 1, -np.inf],
    "ordinary": [*np.arange(-16, 17) / 4, -np.inf, -np.inf],
    "near underflow": [0, 1, -20, 30, -45, 60, -85, -88, 104, -np.inf],
    "huge": [0, 1, -2, 3, 1e6, -1e6, 1e6 + 1, -np.inf],
}

both = pytest.mark.parametrize("module", [chain, twin], ids=["core", "twin"])


class Case(NamedTuple):
    emissions: np.ndarray
    transitions: np.ndarray
    random: np.random.Generator

    def paths(self):
        """Each possible path and its score, in the order that breaks ties."""
        num_tokens, num_labels = self.emissions.shape
        scores = {}
        for backwards in itertools.product(range(num_labels), repeat=num_tokens):
            path = backwards[::-1]
            score = sum(self.emissions[token, label] for token, label in enumerate(path))
            for token, pair in enumerate(itertools.pairwise(path)):
                score += self.transitions[pair] if self.transitions.ndim == 2 else self.transitions[token][pair]
            if score > -np.inf:
                scores[path] = score
        return dict(sorted(scores.items(), key=lambda item: -item[1]))

    def probabilities(self):
        paths = self.paths()
        total = np.logaddexp.reduce(list(paths.values()))
        return {path: np.exp(score - total) for path, score in paths.items()}


@st.composite
def any_cases(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    palette = PALETTES[random.choice(list(PALETTES))]
    num_labels, num_tokens = random.choice([1, 2, 3, 3, 4]), random.choice([0, 1, 2, 3, 4, 4])
    matrices = (max(num_tokens - 1, 0),) if draw(st.booleans()) else ()
    emissions = random.choice(palette, (num_tokens, num_labels))
    return Case(emissions, random.choice(palette, (*matrices, num_labels, num_labels)), random)


cases = any_cases().filter(Case.paths)


@both
@given(cases)
def test_viterbi_finds_the_best_path_and_breaks_ties_low(module, case):
    labels, score = module.viterbi(case.emissions, case.transitions)
    assert (tuple(labels), score) == next(iter(case.paths().items()))


@both
@given(cases, st.sampled_from([1, 2, 7, 300]))
def test_n_best_lists_distinct_paths_best_first(module, case, count):
    paths = case.paths()
    found = [(tuple(labels), score) for labels, score in module.n_best(case.emissions, case.transitions, count)]
    assert [score for _, score in found] == list(paths.values())[:count]
    assert all(paths[labels] == score for labels, score in found)
    assert len(set(found)) == len(found)
    assert found[0][0] == next(iter(paths))


@both
@given(cases, st.booleans())
def test_loss_augmented_maximises_score_plus_loss(module, case, hamming):
    num_tokens, num_labels = case.emissions.shape
    gold = case.random.integers(-1, num_labels, num_tokens)
    cost = 1 - np.eye(num_labels) if hamming else case.random.integers(0, 5, (num_labels, num_labels))
    totals = {
        path: score + sum(cost[pair] for pair in zip(gold, path, strict=True) if pair[0] != -1)
        for path, score in case.paths().items()
    }
    labels, score = module.loss_augmented(case.emissions, case.transitions, gold, cost=None if hamming else cost)
    assert score == totals[tuple(labels)] == max(totals.values())


@both
@settings(max_examples=250)
@given(cases)
def test_sums_over_paths(module, case):
    num_tokens, num_labels = case.emissions.shape
    tokens, pairs = (
        np.zeros((num_tokens, num_labels)),
        np.zeros((max(num_tokens - 1, 0), num_labels, num_labels)),
    )
    for path, probability in case.probabilities().items():
        tokens[range(num_tokens), path] += probability
        pairs[range(num_tokens - 1), path[:-1], path[1:]] += probability
    scores = case.emissions, case.transitions
    assert_allclose(module.log_partition(*scores), np.logaddexp.reduce(list(case.paths().values())), rtol=0, atol=1e-5)
    assert_allclose(module.marginals(*scores), tokens, atol=1e-5)
    assert_allclose(module.pair_marginals(*scores), pairs, atol=1e-5)
    assert_allclose(module.transition_counts(*scores), pairs.sum(axis=0), atol=1e-5)
    assert not module.marginals(*scores)[np.isinf(case.emissions)].any()
    assert not module.pair_marginals(*scores)[np.broadcast_to(np.isinf(case.transitions), pairs.shape)].any()


@both
@given(cases)
def test_span_probability(module, case):
    num_tokens, num_labels = case.emissions.shape
    probabilities = case.probabilities()
    spans = [
        (start, source[start:end], not_next)
        for source in (next(iter(probabilities)), tuple(case.random.integers(num_labels, size=num_tokens)))
        for start, end in itertools.combinations(range(num_tokens + 1), 2)
        for not_next in (None, case.random.integers(num_labels))
    ]
    expected = [
        sum(
            probability
            for path, probability in probabilities.items()
            if path[start:][: len(labels)] == labels and path[start + len(labels) :][:1] != (not_next,)
        )
        for start, labels, not_next in spans
    ]
    assert_allclose(module.span_probability(case.emissions, case.transitions, spans), expected, atol=1e-5)


@settings(max_examples=200)
@given(any_cases())
def test_constraints_keep_the_right_paths_or_name_the_token_that_has_none(case):
    num_tokens, num_labels = case.emissions.shape
    pinned = np.where(case.random.random(num_tokens) < 0.3, case.random.integers(num_labels, size=num_tokens), -1)
    allowed = case.random.random(case.emissions.shape) < 0.8

    def kept(length):
        paths = case._replace(emissions=case.emissions[:length]).paths()
        return {
            path: score
            for path, score in paths.items()
            if all(allowed[token, label] and pinned[token] in (-1, label) for token, label in enumerate(path))
        }

    def search():
        return chain.n_best(case.emissions, case.transitions, 300, pinned=pinned, allowed=allowed)

    assert case._replace(emissions=twin.constrain(case.emissions, pinned=pinned, allowed=allowed)).paths() == kept(
        num_tokens
    )
    if kept(num_tokens):
        assert {tuple(labels): score for labels, score in search()} == kept(num_tokens)
    else:
        token = next(token for token in range(num_tokens) if not kept(token + 1))
        with pytest.raises(DataError, match=f"sequence 0, token {token}: no path"):
            search()
