from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core.features import Dataset, FeatureSet, NumberMask, ScorerFactory, Table

NUM_CHARACTER_KINDS: int
MAX_SIZE: int

def spell(
    table: Table, number_mask: NumberMask | bool, /
) -> tuple[
    NDArray[np.int64],
    NDArray[np.uint64],
    NDArray[np.uint64],
    NDArray[np.int64],
    NDArray[np.uint64],
    NDArray[np.int64],
]: ...
def token_features(
    dataset: Dataset, known_keys: NDArray[np.uint64], /
) -> tuple[NDArray[np.uint64], NDArray[np.uint8], NDArray[np.uint32], NDArray[np.uint32], NDArray[np.float32]]: ...

class Network(ScorerFactory):
    def __init__(
        self,
        floats: Mapping[str, NDArray[Any]],
        keys: Mapping[str, NDArray[np.uint64]],
        features: FeatureSet,
        number_mask: NumberMask | bool,
        /,
    ) -> None: ...
