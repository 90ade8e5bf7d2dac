"""Sequences of items, and their labels."""

from __future__ import annotations

from seqlab._core import crfsuite as _crfsuite
from seqlab.errors import DataError


class ItemSequence(_crfsuite.ReadSequence):
    """Items that are converted once, and can then be given wherever a sequence is taken."""

    def __repr__(self) -> str:
        return f"<ItemSequence of size {len(self)}>"


def label_text(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="surrogateescape")
    if not isinstance(label, str):
        raise TypeError(f"a label must be a str or bytes, not {type(label).__name__}")
    return str.__str__(label)


def in_sequence(number: int, error: DataError) -> DataError:
    """The core reads one sequence at a time, so only its caller knows which that was."""
    return DataError(f"sequence {number}{',' if str(error).startswith('token ') else ':'} {error}")
