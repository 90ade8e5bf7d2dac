"""The checks that the learners' settings share. Each raises ValueError."""

from __future__ import annotations

import operator
from collections.abc import Sequence

LARGEST = 1e30  # float32 has room for sums of these


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"there is no {name} {value!r}; choose from {', '.join(choices)}")


def check_counts(**counts: int) -> None:
    for name, count in counts.items():
        if operator.index(count) < 0:
            raise ValueError(f"{name} must be 0 or more, not {count}")


def check_not_negative(**numbers: float) -> None:
    for name, number in numbers.items():
        if not 0 <= number < LARGEST:
            raise ValueError(f"{name} must be 0 or more and below 1e30, not {number}")


def check_positive(**numbers: float | None) -> None:
    """None stands for a default, and passes."""
    for name, number in numbers.items():
        if number is not None and not 0 < number < LARGEST:
            raise ValueError(f"{name} must be above 0 and below 1e30, not {number}")
