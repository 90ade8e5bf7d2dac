"""Word representations as a model holds them: the arrays of `WordTable` in src/cpp/features/word_table.hpp."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core import stages as _stages
from seqlab.models.component import Arrays
from seqlab.words.clusters import Clusters
from seqlab.words.neighbours import NO_NEIGHBOUR, Thesaurus
from seqlab.words.word_files import Floats, unit_rows

Kept = NDArray[np.bool_]

_MOST_VALUES = 50  # dimensions; more are reduced to their principal components
_LENGTH = 4  # of a vector, against 1 for any other feature
_CLUSTER_COUNTS = (64, 256, 1024)
_CLUSTERED_WORDS = 50_000  # the first, which are the most frequent, place the centres
_ROUNDS = 8
_NETWORK_VALUE = 0.5  # the root mean square of the values of a network's first vectors


def table(keys: NDArray[np.uint64], entries: Any, sizes: Any, *, codes: Any = (), values: Any = ()) -> Arrays:
    """A table of words, sorted by key, since the order of the words would tell how frequent each is."""
    keys, firsts = np.unique(keys, return_index=True)
    return {
        "keys": keys,
        "entries": narrowed(np.asarray(entries)[firsts]),
        "starts": np.concatenate([[0], np.cumsum(sizes)]).astype(np.uint32),
        "codes": narrowed(codes),
        "values": np.asarray(values, np.float16).ravel(),
    }


def narrowed(numbers: Any) -> NDArray[Any]:
    array = np.asarray(numbers, np.uint32).ravel()
    return array.astype(np.min_scalar_type(array.max(initial=0)))


def _keys(words: Sequence[str], kept: Kept) -> NDArray[np.uint64]:
    return _stages.word_keys(itertools.compress(words, kept.tolist()))


def of_clusters(clusters: Clusters, kept: Kept, prefixes: Sequence[int] | None) -> Arrays:
    paths, numbers = dict[str, int](), dict[str, int]()
    entries = [paths.setdefault(path, len(paths)) for path in itertools.compress(clusters.values(), kept.tolist())]
    lists = [
        [
            numbers.setdefault(path[:size], len(numbers))
            for size in sorted({*(prefixes or range(1, len(path))), len(path)})
            if size <= len(path)
        ]
        for path in paths
    ]
    return table(_keys(list(clusters), kept), entries, list(map(len, lists)), codes=list(itertools.chain(*lists)))


def of_thesaurus(thesaurus: Thesaurus, kept: Kept) -> Arrays:
    """The table of a thesaurus. A word is its own neighbour, so that what is learned of it passes to those near it."""
    lists = np.column_stack([np.arange(len(kept), dtype=np.uint32), thesaurus.neighbours])[kept]
    listed = lists != NO_NEIGHBOUR
    listed[listed] = kept[lists[listed]]
    codes = (np.cumsum(kept) - 1)[lists[listed]]
    return table(_keys(thesaurus.words, kept), np.arange(len(lists)), listed.sum(axis=1), codes=codes)


def of_values(words: Sequence[str], matrix: Floats, kept: Kept) -> Arrays:
    rows = _centred(matrix[kept])
    if rows.shape[1] > _MOST_VALUES:
        if len(rows) < rows.shape[1]:  # the other way takes the cube of the dimension, however few the words
            axes = np.linalg.svd(rows, full_matrices=False)[2][::-1].T
        else:
            axes = np.linalg.eigh(rows.T.astype(np.float64) @ rows)[1]
        rows = unit_rows(rows @ axes[:, -_MOST_VALUES:].astype(np.float32))
    return table(_keys(words, kept), np.arange(len(rows)), [rows.shape[1]] * len(rows), values=_LENGTH * rows)


def for_network(words: Sequence[str], matrix: Floats, kept: Kept) -> Arrays:
    """A network's word vectors, centred and of one scale. The first row, of zeros, is for unknown words."""
    keys, firsts = np.unique(_keys(words, kept), return_index=True)
    rows = _centred(matrix[kept][firsts]) * np.float32(_NETWORK_VALUE * matrix.shape[1] ** 0.5)
    return {"word_keys": keys, "word_vectors": np.concatenate([np.zeros_like(rows[:1]), rows])}


def of_vector_clusters(words: Sequence[str], matrix: Floats, kept: Kept) -> Arrays:
    rows, random = _centred(matrix[kept]), np.random.default_rng(0)
    counts = [min(count, max(2, len(rows) // 4), len(rows)) for count in _CLUSTER_COUNTS]
    found = [
        _k_means(rows, count, random) + first for count, first in zip(counts, np.cumsum([0, *counts]), strict=False)
    ]
    lists, entries = np.unique(np.column_stack(found), axis=0, return_inverse=True)
    return table(_keys(words, kept), entries.ravel(), [len(counts)] * len(lists), codes=lists)


def _centred(matrix: Floats) -> Floats:
    rows = unit_rows(matrix)
    return unit_rows(rows - rows.mean(axis=0))


def _k_means(rows: Floats, count: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Each row's cluster, by cosine."""

    def nearest(some: Floats) -> NDArray[np.intp]:
        return np.concatenate([(some[at : at + 4096] @ centres.T).argmax(axis=1) for at in range(0, len(some), 4096)])

    sample = rows[:_CLUSTERED_WORDS]
    centres = sample[random.choice(len(sample), count, replace=False)]
    for _ in range(_ROUNDS):
        members = nearest(sample)
        sums = np.column_stack([np.bincount(members, column, count) for column in sample.T])
        centres = unit_rows(sums + 1e-3 * centres)  # a centre with no members stays
    return nearest(rows)
