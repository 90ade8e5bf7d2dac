from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core.features import Dataset, Weights

def read_dataset(
    sequences: Iterable[Any], keep_zeros: bool, /
) -> tuple[Dataset, list[int], int | None, tuple[NDArray[np.uint64], NDArray[np.uint8], NDArray[np.uint32]]]: ...

class Predictor:
    def __init__(self, weights: Weights, labels: tuple[Any, ...], width: int | None, /) -> None: ...
    def predict(self, sequences: Iterable[Any], threads: int, /) -> list[list[Any]]: ...
    def emissions(self, sequences: Iterable[Any], threads: int, /) -> list[NDArray[np.float32]]: ...
