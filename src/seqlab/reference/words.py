"""Brown clustering and random indexing, by brute force."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from seqlab.reference.chain import Floats
from seqlab.reference.hashing import mix


def mutual_information(words: Sequence[str], classes: Mapping[str, Hashable]) -> float:
    """The mutual information of adjacent words' classes, in bits. The words with no class share one more."""
    stream = [classes.get(word) for word in words]
    sizes, pairs, total = Counter(stream), Counter(itertools.pairwise(stream)), len(stream)
    joint, single = (sum(n * math.log2(n / total) for n in counts.values()) for counts in (pairs, sizes))
    return (joint - 2 * single) / total


def best_merge(words: Sequence[str], classes: Mapping[str, str]) -> dict[str, str]:
    """The classes once the two that lose least are one."""
    merged = (
        {word: a if own == b else own for word, own in classes.items()}
        for a, b in itertools.combinations(dict.fromkeys(classes.values()), 2)
    )
    return max(merged, key=lambda candidate: mutual_information(words, candidate))


def brown(words: Sequence[str], num_classes: int) -> dict[str, str]:
    """Each word's class, named by one of its words. Words enter by falling count, and each is followed by a merge."""
    classes: dict[str, str] = {}
    for number, (word, _) in enumerate(Counter(words).most_common()):
        classes[word] = word
        if number >= num_classes:
            classes = best_merge(words, classes)
    return classes


def index_vectors(num_contexts: int, dimension: int, non_zeros: int, seed: int) -> Floats:
    """A vector for each context, with `non_zeros` entries at random places, which are 1 and -1 in turn."""
    state, signs = mix(seed, 1), itertools.cycle([1, -1])
    axes = (mix(mix(state, draw), state) * dimension >> 64 for draw in itertools.count(1))
    index = np.zeros((num_contexts, dimension))
    for row in index:
        while np.count_nonzero(row) < non_zeros:
            if not row[axis := next(axes)]:
                row[axis] = next(signs)
    return index


def random_indexing(
    words: Sequence[str], kept: Sequence[str], *, dimension: int, window: int, non_zeros: int, weighting: str, seed: int
) -> Floats:
    """A vector of length 1 or 0 for each kept word. All the other words are one more context."""
    stream = [kept.index(word) if word in kept else len(kept) for word in words]
    counts = np.zeros((len(kept) + 1, len(kept) + 1))
    for place, other in itertools.permutations(range(len(stream)), 2):
        counts[stream[place], stream[other]] += abs(place - other) <= window
    counts = counts[:-1]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    weights = np.log1p(counts) if weighting == "log" else np.log(np.maximum(counts / np.maximum(expected, 1e-99), 1))
    vectors = weights @ index_vectors(len(kept) + 1, dimension, non_zeros, seed)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 1e-4, lengths, np.inf))


def nearest_cosines(vectors: Floats, count: int) -> Floats:
    """Each word's highest cosines with other words, as [word, rank], and 0 where too few are above 0."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, 0)
    return np.asarray(-np.sort(-np.pad(cosines, ((0, 0), (0, count))))[:, :count])
