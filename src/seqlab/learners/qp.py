"""The quadratic program at the heart of a cutting-plane method."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqlab._core import ssvm as _ssvm
from seqlab.errors import DataError

_WORK_AT_ONCE = 1 << 22  # steps times planes, between two chances for Ctrl-C
_ROUNDING = 1e-6


class QpSolution(NamedTuple):
    """The answer of `solve_cutting_plane_qp`."""

    alphas: NDArray[np.float64]
    objective: float
    gap: float
    """The maximum is at most this much above `objective`."""
    converged: bool


def solve_cutting_plane_qp(
    gram: ArrayLike,
    offsets: ArrayLike,
    c: float,
    *,
    start: ArrayLike | None = None,
    tolerance: float = 1e-9,
    max_steps: int = 1_000_000,
) -> QpSolution:
    """Maximises `offsets @ alphas - alphas @ gram @ alphas / 2` subject to alphas >= 0 and sum(alphas) <= c.

    That is the dual of minimising |w|^2 / 2 + c * slack subject to slack >= 0 and
    `planes @ w >= offsets - slack`, where `gram = planes @ planes.T`. Its answer is `w = alphas @ planes`.

    start: feasible alphas to begin from, such as the last solution. Planes past its end begin at 0.
    tolerance: solving stops once the gap is at most this fraction of the objective.
    """
    matrix, linear = np.asarray(gram, np.float64), np.asarray(offsets, np.float64)
    _check(matrix, linear, c, tolerance)
    alphas = np.zeros(len(linear)) if start is None else _feasible(start, len(linear), c)
    steps_left, stride = max_steps, _WORK_AT_ONCE // (len(linear) + 1)
    steps = min(stride, 4 * len(linear))  # few at first, to learn the scale of the objective
    while True:
        violations = linear - matrix @ alphas
        objective = float(alphas @ (linear + violations) / 2)
        gap = max(0.0, c * violations.max(initial=0) - float(alphas @ violations))
        wanted = tolerance * max(objective, 0)
        if gap <= wanted or steps_left <= 0:
            return QpSolution(alphas, objective, float(gap), gap <= wanted)
        better = _ssvm.solve_qp(matrix, alphas, violations, c, wanted, min(steps, steps_left))
        steps_left = 0 if np.array_equal(better, alphas) else steps_left - steps
        alphas, steps = better, min(stride, 2 * steps)


def _check(gram: NDArray[np.float64], offsets: NDArray[np.float64], c: float, tolerance: float) -> None:
    if offsets.ndim != 1 or gram.shape != (len(offsets), len(offsets)):
        raise DataError(f"n offsets need an n by n Gram matrix; the shapes are {offsets.shape} and {gram.shape}")
    if not (np.isfinite(gram).all() and np.isfinite(offsets).all()):
        raise DataError("the Gram matrix and the offsets must be finite")
    if not 0 < c < math.inf:
        raise ValueError(f"c must be a finite number above 0, not {c}")
    if not tolerance >= 0:
        raise ValueError(f"tolerance must be 0 or more, not {tolerance}")
    noise = _ROUNDING * np.abs(gram).max(initial=0)
    if (np.abs(gram - gram.T) > noise).any() or (np.linalg.eigvalsh(gram) < -noise * len(gram)).any():
        raise DataError("the Gram matrix must be symmetric and positive semidefinite, as planes @ planes.T is")


def _feasible(start: ArrayLike, size: int, c: float) -> NDArray[np.float64]:
    given = np.asarray(start, np.float64)
    if given.ndim != 1 or len(given) > size or not ((given >= 0).all() and given.sum() <= c * (1 + 1e-9)):
        raise DataError(f"start must be at most {size} numbers, each 0 or more, that add up to at most c")
    return np.pad(given, (0, size - len(given)))
