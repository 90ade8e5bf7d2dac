from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

unicode_version: str
rules: tuple[str, ...]
joins: tuple[str, ...]

def describe_characters(text: str, /) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """Each character's kind and case-folded code point."""

def word_lists() -> dict[str, list[str]]:
    """The words that the sentence rules know, by role."""

class Tokenizer:
    def __init__(self, rule: int, joins: int, /) -> None:
        """Takes a place in `rules`, and one bit for each of `joins`."""

    def split(self, text: str, unbroken: Sequence[int] = ()) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        """The tokens' bounds and the sentences' ends, less the breaks whose context is in `unbroken`."""

    def break_contexts(self, text: str, /) -> list[int]:
        """The context of each break between two sentences."""
