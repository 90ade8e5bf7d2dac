"""Words as weighted counts of their contexts, and dense vectors from those by SVD."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab._core import words as _words
from seqlab.words.plain_text import PlainText

Floats = NDArray[np.float32]
WEIGHTINGS = ("log", "ppmi")


class Sparse(NamedTuple):
    """A row for each word. The last of its columns, one more than there are words, is for all the rare ones."""

    values: Floats
    columns: NDArray[np.uint32]
    starts: NDArray[np.uint32]

    def totals(self) -> tuple[Floats, Floats]:
        """For each value, the sums of its row and of its column."""
        sizes = np.diff(self.starts)
        of_rows = np.diff(np.concatenate([[0], np.cumsum(self.values, dtype=np.float64)])[self.starts])
        of_columns = np.bincount(self.columns, self.values)
        return np.repeat(of_rows.astype(np.float32), sizes), of_columns.astype(np.float32)[self.columns]

    def where(self, kept: NDArray[np.bool_]) -> Sparse:
        before = np.concatenate([np.zeros(1, np.uint32), np.cumsum(kept, dtype=np.uint32)])
        return Sparse(self.values[kept], self.columns[kept], before[self.starts])


def counted(text: PlainText, windows: list[list[tuple[int, int]]], threads: int) -> list[Sparse]:
    """A matrix for each window, which is a list of offsets and how much each counts."""
    matrices = _words.neighbour_counts(text.core, windows, threads)
    return [Sparse(counts.astype(np.float32), columns, starts) for counts, columns, starts in matrices]


def weighted(counts: Sparse, weighting: str) -> Sparse:
    """By log(1 + count), or by pointwise mutual information where that is above 0."""
    if weighting == "log":
        return counts._replace(values=np.log1p(counts.values))
    of_rows, of_columns = counts.totals()
    information = np.log(counts.values / of_rows / of_columns * np.float32(counts.values.sum(dtype=np.float64) or 1))
    return counts._replace(values=information).where(information > 0)


def hal(text: PlainText, window: int, weighting: str, threads: int) -> list[Sparse]:
    """Lund and Burgess (1996): the words before and after count apart, and the nearer count more."""
    sides = [[(side * distance, window + 1 - distance) for distance in range(1, window + 1)] for side in (-1, 1)]
    return [weighted(counts, weighting) for counts in counted(text, sides, threads)]


def cca(text: PlainText, window: int, threads: int) -> list[Sparse]:
    """Stratos, Collins and Hsu (2015): the correlations of a word with each offset, on square roots of counts."""
    matrices = []
    for counts in counted(text, [[(offset, 1)] for offset in range(-window, window + 1) if offset], threads):
        roots = counts._replace(values=np.sqrt(counts.values))
        of_rows, of_columns = roots.totals()
        matrices.append(roots._replace(values=roots.values / np.sqrt(of_rows * of_columns)))
    return matrices


def reduced(matrices: list[Sparse], dimension: int, seed: int, *, scaled: bool) -> Floats:
    """The left singular vectors of the matrices side by side, `scaled` by the singular values, as rows of length 1."""
    from scipy import sparse  # type: ignore[import-untyped]
    from scipy.sparse.linalg import svds  # type: ignore[import-untyped]

    size = len(matrices[0].starts) - 1
    parts: list[Any] = [(part.values, part.columns.view(np.int32), part.starts.view(np.int32)) for part in matrices]
    matrix = sparse.hstack([sparse.csr_array(part, (size, size + 1)) for part in parts], format="csr")
    if size <= 2 * dimension + 1 or not matrix.nnz:  # too small for an iterative method
        left, values, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    else:
        start = np.random.default_rng(seed).random(size, np.float32)
        left, values, _ = svds(matrix, dimension, v0=start, tol=0.1, return_singular_vectors="u")
    largest = np.argsort(-values, kind="stable")[:dimension]
    return unit_rows(left[:, largest] * (values[largest] if scaled else values[largest] > 1e-5))


def unit_rows(matrix: NDArray[Any]) -> Floats:
    """Rows of zeros stay so."""
    lengths = np.linalg.norm(matrix.astype(np.float64), axis=1, keepdims=True)
    return np.ascontiguousarray(matrix / np.where(lengths > 1e-12, lengths, np.inf), np.float32)
