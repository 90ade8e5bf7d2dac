import itertools
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def flatten(sequences: Iterable[Iterable[Item]]) -> list[Item]:
    return list(itertools.chain.from_iterable(sequences))
