"""Sequences of items, and their labels."""

from __future__ import annotations

import array
import operator
import threading
from collections.abc import Iterable
from typing import Any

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
    """The error with the sequence's number added. The core reads one sequence at a time, and does not know it."""
    return DataError(f"sequence {number}{',' if str(error).startswith('token ') else ':'} {error}")


class CollectedSequences:
    """The sequences that a trainer has been given. Empty ones are counted, and not kept.

    Whoever reads or adds to them holds `lock`, or else one thread's items could get another's labels.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.collector = _crfsuite.Collector()
        self.labels: dict[str, int] = {}
        self.codes = array.array("I")
        self.sizes: list[int] = []
        self.groups: list[int] = []
        self._count = 0

    def append(self, xseq: Any, yseq: Iterable[str | bytes], group: int) -> None:
        """Adds a sequence and its labels, or else raises and adds nothing."""
        labels, group = list(yseq), operator.index(group)
        is_known = self.labels.keys() >= {*labels}
        if not is_known:
            labels = [label_text(label) for label in labels]
        try:
            self.collector.append(xseq, len(labels))
        except DataError as error:
            raise in_sequence(self._count, error) from None
        self._count += 1
        if not labels:
            return
        for label in () if is_known else labels:
            self.labels.setdefault(label, len(self.labels))  # type: ignore[arg-type]
        self.codes.extend(map(self.labels.__getitem__, labels))  # type: ignore[arg-type]
        self.sizes.append(len(labels))
        self.groups.append(group)

    def name_of(self, feature: int, _key: int) -> str:
        with self.lock:
            return self.collector.name(feature).decode(errors="surrogatepass")
