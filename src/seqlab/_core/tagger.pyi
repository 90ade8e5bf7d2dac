from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab._core.features import ScorerMaker, Table, Weights
from seqlab._core.stages import Stage
from seqlab._core.tables import Engine
from seqlab._core.text import Tokenizer
from seqlab.document import Span

class Scheme:
    def __init__(self, roles: Sequence[tuple[int | None, bool, bool]], constrained: bool, /) -> None: ...
    def joins(self) -> NDArray[np.bool_]: ...
    def allowed(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]: ...

class Tagger:
    def __init__(
        self,
        maker: ScorerMaker,
        weights: Weights,
        scheme: Scheme,
        tokenizer: Tokenizer,
        unbroken: NDArray[np.uint64],
        labels: tuple[str, ...],
        types: tuple[str, ...],
        context: bool,
        /,
    ) -> None: ...
    def tag_texts(self, texts: tuple[str, ...], threads: int, confidence: bool, /) -> list[list[Span]]: ...
    def tag_tables(
        self, tables: Sequence[Table], threads: int, confidence: bool, /
    ) -> list[tuple[list[str], list[float]]]: ...
    def tag_sentences(
        self,
        sentences: Iterable[Sequence[str | Sequence[str]]],
        threads: int,
        check_width: Callable[[int], None],
        /,
    ) -> list[list[str]]: ...
    def scores(
        self, tokens: Sequence[str | Sequence[str]], check_width: Callable[[int], None], /
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
    def score_table(self, table: Table, /) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]: ...
    def score_sentences(
        self, sentences: Iterable[Sequence[str | Sequence[str]]], check_width: Callable[[int], None], /
    ) -> tuple[list[tuple[NDArray[np.float32], NDArray[np.float32]]], list[int]]: ...
    def context_features(self, table: Table, /) -> list[tuple[int, str]]: ...
    def firings(self, table: Table, wanted: Sequence[bool], /) -> list[list[tuple[int, int, int, int, float]]]: ...
    def engine(self) -> Engine: ...
    def as_stage(self, number: int, /) -> Stage: ...
    def split(self, text: str, /) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]: ...
