"""Twins of `seqlab.chain` for one sequence that has a path, in float64 and with no checks.

In place of the options `pinned` and `allowed`, pass the emissions through `constrain`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqlab.chain import Path

Floats = NDArray[np.float64]


def constrain(emissions: ArrayLike, *, pinned: ArrayLike | None = None, allowed: ArrayLike | None = None) -> Floats:
    scores = np.array(emissions, np.float64)
    if pinned is not None:
        pins = np.asarray(pinned)[:, None]
        scores[(pins != -1) & (pins != np.arange(scores.shape[1]))] = -np.inf
    if allowed is not None:
        scores[~np.asarray(allowed)] = -np.inf
    return scores


def viterbi(emissions: ArrayLike, transitions: ArrayLike) -> Path:
    best, matrices = _arrays(emissions, transitions)
    if len(best) == 0:
        return Path(np.zeros(0, np.int64), 0.0)
    for t in range(1, len(best)):
        best[t] += (best[t - 1][:, None] + matrices[t - 1]).max(axis=0)
    labels = [best[-1].argmax()]
    for t in reversed(range(len(best) - 1)):
        labels.append((best[t] + matrices[t][:, labels[-1]]).argmax())
    return Path(np.array(labels[::-1]), float(best[-1].max()))


def loss_augmented(
    emissions: ArrayLike, transitions: ArrayLike, gold: Iterable[int], *, cost: ArrayLike | None = None
) -> Path:
    scores = np.array(emissions, np.float64)
    costs = 1 - np.eye(scores.shape[1]) if cost is None else np.asarray(cost)
    for t, label in enumerate(gold):
        if label != -1:
            scores[t] += costs[label]
    return viterbi(scores, transitions)


def n_best(emissions: ArrayLike, transitions: ArrayLike, count: int) -> list[Path]:
    """The best paths, found by keeping the `count` best that end in each label."""
    scores, matrices = _arrays(emissions, transitions)

    def best(paths: Iterable[tuple[float, list[int]]]) -> list[tuple[float, list[int]]]:
        possible = [path for path in paths if path[0] > -np.inf]
        return sorted(possible, key=lambda path: (-path[0], path[1][::-1]))[:count]

    kept: list[tuple[float, list[int]]] = [(0.0, [])]
    for t, row in enumerate(scores):
        kept = [
            path
            for j in range(len(row))
            for path in best(
                (score + row[j] + (matrices[t - 1][labels[-1], j] if labels else 0), [*labels, j])
                for score, labels in kept
            )
        ]
    return [Path(np.array(labels, np.int64), float(score)) for score, labels in best(kept)]


def log_partition(emissions: ArrayLike, transitions: ArrayLike) -> float:
    alpha = _forward(*_arrays(emissions, transitions))
    return float(np.logaddexp.reduce(alpha[-1])) if len(alpha) else 0.0


def marginals(emissions: ArrayLike, transitions: ArrayLike) -> Floats:
    scores, matrices = _arrays(emissions, transitions)
    return _softmax(_forward(scores, matrices) + _backward(scores, matrices), axes=(1,))


def pair_marginals(emissions: ArrayLike, transitions: ArrayLike) -> Floats:
    scores, matrices = _arrays(emissions, transitions)
    alpha, onward = _forward(scores, matrices), scores + _backward(scores, matrices)
    return _softmax(alpha[:-1, :, None] + matrices + onward[1:, None, :], axes=(1, 2))


def transition_counts(emissions: ArrayLike, transitions: ArrayLike) -> Floats:
    counts: Floats = pair_marginals(emissions, transitions).sum(axis=0)
    return counts


def span_probability(emissions: ArrayLike, transitions: ArrayLike, spans: Iterable[Sequence[Any]]) -> Floats:
    """Each span's probability: the share of the partition function that is left once the span is pinned."""
    scores = np.array(emissions, np.float64)
    log_sums = []
    for start, labels, *not_next in spans:
        end = start + len(labels)
        narrowed = constrain(scores, pinned=[-1] * start + list(labels) + [-1] * (len(scores) - end))
        narrowed[end : end + 1, [label for label in not_next if label is not None]] = -np.inf
        log_sums.append(log_partition(narrowed, transitions))
    probabilities: Floats = np.exp(np.array(log_sums) - log_partition(scores, transitions))
    return probabilities


def _arrays(emissions: ArrayLike, transitions: ArrayLike) -> tuple[Floats, Floats]:
    """A copy of the emissions, and a matrix for each token but the first."""
    scores = np.array(emissions, np.float64)
    num_tokens, num_labels = scores.shape
    shape = (max(num_tokens - 1, 0), num_labels, num_labels)
    return scores, np.broadcast_to(np.asarray(transitions, np.float64), shape)


def _forward(scores: Floats, matrices: Floats) -> Floats:
    alpha = scores.copy()
    for t in range(1, len(scores)):
        alpha[t] += np.logaddexp.reduce(alpha[t - 1][:, None] + matrices[t - 1], axis=0)
    return alpha


def _backward(scores: Floats, matrices: Floats) -> Floats:
    beta = np.zeros_like(scores)
    for t in reversed(range(len(scores) - 1)):
        beta[t] = np.logaddexp.reduce(matrices[t] + scores[t + 1] + beta[t + 1], axis=1)
    return beta


def _softmax(scores: Floats, axes: tuple[int, ...]) -> Floats:
    weights: Floats = np.exp(scores - scores.max(axis=axes, keepdims=True))
    weights /= weights.sum(axis=axes, keepdims=True)
    return weights
