from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core.text import Tokenizer

MAX_STACKED_MODELS: int
MAX_TERM_TOKENS: int

class Stage: ...

class WordTable:
    def __init__(
        self,
        name: int,
        reach: int,
        keys: NDArray[np.uint64],
        entries: NDArray[Any],
        starts: NDArray[Any],
        codes: NDArray[Any],
        values: NDArray[Any],
        /,
    ) -> None: ...

def word_keys(words: Iterable[str], folded: bool = False) -> NDArray[np.uint64]: ...
def term_keys(
    tokenizer: Tokenizer, terms: Iterable[str], /
) -> tuple[NDArray[np.uint8], NDArray[np.uint64], NDArray[np.uint64]]: ...
def sections() -> Stage: ...
def patterns(given: Sequence[tuple[int, Sequence[tuple[bool, bool, int, int, bool, list[str]]]]], /) -> Stage: ...
def fields() -> Stage: ...
def one_case() -> Stage: ...
def letter_runs() -> Stage: ...
def places() -> Stage: ...
def terms(keys: NDArray[np.uint64], types: NDArray[Any], concepts: NDArray[Any], longest: NDArray[Any], /) -> Stage: ...
