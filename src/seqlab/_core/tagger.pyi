from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from seqlab._core.features import Table
from seqlab._core.layer import Layer
from seqlab._core.tables import _Small, _Strings
from seqlab._core.text import Tokenizer
from seqlab.spans import Span

_Name = TypeVar("_Name")

class Decoded:
    def labels(self, names: tuple[_Name, ...], sizes: Sequence[int], /) -> list[list[_Name]]: ...
    def columns(self) -> tuple[NDArray[np.int64], _Small, _Small, _Small, NDArray[np.float64]]: ...

class Tagger:
    def __init__(self, tokenizer: Tokenizer, no_break_contexts: NDArray[np.uint64], layer: Layer, /) -> None: ...
    def split(self, texts: tuple[str, ...], /) -> list[Table]: ...
    def tag_texts(self, texts: tuple[str, ...], threads: int, confidence: bool, threshold: float, /) -> Decoded: ...
    def tag_strings(self, texts: _Strings, threads: int, confidence: bool, threshold: float, /) -> Decoded: ...
    def tag_tables(
        self,
        tables: Sequence[Table],
        threads: int,
        labels: bool,
        spans: bool,
        confidence: bool,
        threshold: float,
        pins: Sequence[Sequence[tuple[int, int, int | None]]],
        /,
    ) -> Decoded: ...

class SpanLists:
    def __init__(self, types: tuple[str, ...], /) -> None: ...
    def spans(self, decoded: Decoded, texts: tuple[str, ...], /) -> list[list[Span]]: ...
    def uncertain(self, decoded: Decoded, texts: tuple[str, ...], /) -> list[list[Span]]: ...
    def tag(self, tagger: Tagger, texts: tuple[str, ...], threads: int, confidence: bool, /) -> list[list[Span]]: ...
