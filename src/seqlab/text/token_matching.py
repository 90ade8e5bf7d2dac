"""Finds the joins under which the tokeniser best reproduces a corpus's own tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab.document import Document, Tokens

# The sample is runs of tokens from all over the corpus.
_SAMPLE_TOKENS = 12_000
_RUN_TOKENS = 64
_MAX_RUNS = 800
# A join must mend more than one edge in this many tokens, so that a few strays decide nothing.
_TOKENS_FOR_A_STRAY = 8000


def best_joins(
    documents: Iterable[Document], joins: Sequence[str], split: Callable[[str, list[str]], Tokens]
) -> list[str]:
    """Tries each join in turn on a sample, and keeps those that bring `split` nearer to the given tokens."""
    text, bounds = _sample(documents)
    if not text:
        return []
    text, is_start = _as_written(text, bounds)

    def count_errors(tried: list[str]) -> int:
        starts = split(text, tried).bounds[:, 0]
        return len(starts) + len(bounds) - 2 * int(np.count_nonzero(is_start.take(starts)))

    chosen: list[str] = []
    least = count_errors(chosen)
    strays = len(bounds) / _TOKENS_FOR_A_STRAY
    for join in joins:
        if least <= strays:
            break
        errors = count_errors([*chosen, join])
        if least - errors > strays:
            chosen.append(join)
            least = errors
    return chosen


def _sample(documents: Iterable[Document]) -> tuple[str, NDArray[np.int64]]:
    given = [(document.text, document.tokens.bounds) for document in documents if document.tokens is not None]
    runs = [(text, bounds, first) for text, bounds in given for first in range(0, len(bounds), _RUN_TOKENS)]
    step = 1 + max(sum(len(bounds) for _, bounds in given) // _SAMPLE_TOKENS, len(runs) // _MAX_RUNS)
    texts, parts, shifts, size = [], [], [], 0
    for text, bounds, first in runs[::step]:
        part = bounds[first : first + _RUN_TOKENS]
        start, end = part.item(0), part.item(-1)
        texts.append(f"{text[start:end]}\n\n")
        parts.append(part)
        shifts.append(size - start)
        size += len(texts[-1])
    if not parts:
        return "", np.empty((0, 2), np.int64)
    return "".join(texts), np.concatenate(parts) + np.repeat(shifts, [len(part) for part in parts])[:, None]


def _as_written(text: str, bounds: NDArray[np.int64]) -> tuple[str, NDArray[np.bool_]]:
    """The text as its author probably spaced it, and whether a token starts at each character.

    A column file puts a blank between all tokens. Its `well - known` speaks against joining at hyphens only
    once those blanks are gone.
    """
    chars = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    starts, ends = bounds.T
    is_start = np.zeros(len(chars), np.bool_)
    is_start.put(starts, True, mode="clip")
    if np.any(starts[1:] == ends[:-1]):
        return text, is_start

    def among(places: NDArray[np.int64], choices: bytes) -> NDArray[np.bool_]:
        table = np.zeros(128, np.bool_)
        table[list(choices)] = True
        return table.take(chars.take(places, mode="clip"), mode="clip")

    lone = starts[ends - starts == 1]
    in_number = among(lone, b".,:") & among(lone - 2, b"0123456789") & among(lone + 2, b"0123456789")
    ties = lone[among(lone, b"-/&'@") | in_number]
    blanks = np.concatenate([ties - 1, ties + 1, lone[among(lone, b".")] - 1])
    kept = np.ones(len(chars), np.bool_)
    kept[blanks[among(blanks, b" ")]] = False
    return chars[kept].tobytes().decode("utf-32-le", "surrogatepass"), is_start[kept]
