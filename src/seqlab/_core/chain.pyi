from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")

class Batch:
    def __init__(
        self,
        emissions: Sequence[NDArray[Any]],
        transitions: Sequence[NDArray[Any]],
        lengths: Sequence[int],
        first_rows: Sequence[int],
        num_labels: int,
        pinned: NDArray[np.int64] | None,
        allowed: NDArray[np.uint8] | None,
        gold: NDArray[np.int64] | None,
        cost: NDArray[np.float32] | None,
        threads: int,
        /,
    ) -> None: ...
    def viterbi(self, labels: NDArray[np.int64], scores: NDArray[np.float64], /) -> None: ...
    def n_best(self, count: int, /) -> list[list[tuple[NDArray[np.int64], float]]]: ...
    def labellings(self, count: int, names: tuple[Any, ...], labelling: type[_T], /) -> list[list[_T]]: ...
    def log_partition(self, out: NDArray[np.float64], /) -> None: ...
    def marginals(self, out: NDArray[np.float32], /) -> None: ...
    def pair_marginals(self, out: NDArray[np.float32], /) -> None: ...
    def transition_counts(self, out: NDArray[np.float32], /) -> None: ...
    def log_likelihood(
        self, out: NDArray[np.float64], by_emissions: NDArray[np.float32], by_transitions: NDArray[np.float32], /
    ) -> None: ...
    def span_probabilities(
        self, spans: Sequence[Sequence[tuple[int, Sequence[int], int | None]]], /
    ) -> list[list[float]]: ...
    def count_fallbacks(self) -> int: ...
