from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core.features import Dataset, Weights
from seqlab._core.tagger import Scheme

UNKNOWN: int

class Problem:
    def __init__(
        self,
        dataset: Dataset,
        scheme: Scheme,
        labels: NDArray[np.uint32],
        sentence_weights: NDArray[np.float32],
        margins: NDArray[np.float32],
        learn_transitions: bool,
        min_count: int,
        dense_from: int,
        earlier: Weights | None,
        emissions: NDArray[np.float32],
        /,
    ) -> None: ...

class CrfTrainer:
    def __init__(
        self, problem: Problem, c1: float, c2: float, batch_tokens: int, seed: int, threads: int, /
    ) -> None: ...
    @property
    def num_batches(self) -> int: ...
    @property
    def weights(self) -> NDArray[np.float32]: ...
    def start(self, solver: str, /) -> None: ...
    def set_c2(self, c2: float, /) -> None: ...
    def stop(self) -> None: ...
    def step(self) -> tuple[float, int, bool]: ...
    def objective(self) -> float: ...
    def loss_and_gradient(self) -> tuple[float, NDArray[np.float32]]: ...
    def extract(self, negligible: float, /) -> dict[str, NDArray[Any]]: ...
