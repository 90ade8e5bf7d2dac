from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Buffer

from seqlab._core.features import Table, TemplateFeatures, Weights

def read_training_set(
    blocks: Iterable[bytes], width: int, /
) -> tuple[Table, list[bytes], NDArray[np.uint32], tuple[int, int]]: ...

class Model:
    def __init__(
        self,
        labels: list[bytes],
        templates: list[bytes],
        features: TemplateFeatures,
        table: Table,
        min_count: int,
        weights: Weights,
        /,
    ) -> None: ...
    @staticmethod
    def from_text(file: Buffer, /) -> Model: ...
    def binary_file(self) -> bytes: ...
    def text_file(self) -> bytes: ...

class BinaryModel:
    def __init__(self, file: Buffer, /) -> None: ...
    @property
    def labels(self) -> list[bytes]: ...
    @property
    def templates(self) -> list[bytes]: ...
    @property
    def num_columns(self) -> int: ...
    def weights(self, plain_lines: list[bytes], has_transition_features: bool, /) -> Weights: ...
    def arrays(self, plain_lines: list[bytes], has_transition_features: bool, /) -> dict[str, NDArray[Any]]: ...

class Labeller:
    def __init__(
        self,
        features: TemplateFeatures,
        weights: Weights,
        labels: list[bytes],
        n_best: int,
        verbosity: int,
        cost_factor: float,
        /,
    ) -> None: ...
    def label(self, blocks: Iterable[bytes], write: Callable[[bytes], object], /) -> tuple[int, int]: ...
