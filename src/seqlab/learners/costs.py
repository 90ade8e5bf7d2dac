"""What each mistake costs a structural SVM."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqlab.errors import DataError
from seqlab.models.labels import LabelSet

Costs: TypeAlias = "Mapping[tuple[Any, Any], float] | Mapping[Any, Mapping[Any, float]] | ArrayLike"
ANY = "*"
_LIMIT = 1e15


def plain_costs(costs: Costs | None) -> dict[str, dict[str, float]] | list[list[float]] | None:
    """The same costs, as JSON can hold them. Raises ValueError if they are malformed."""
    if costs is None:
        return None
    if isinstance(costs, Mapping):
        nested: dict[str, dict[str, float]] = {}
        for gold, predicted, cost in _rules(costs):
            nested.setdefault(gold, {})[predicted] = cost
        return nested
    matrix = np.asarray(costs, np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"costs must be a mapping or a square matrix, not an array of shape {matrix.shape}")
    _check_range(matrix)
    if matrix.diagonal().any():
        raise ValueError("a right label costs nothing, so the diagonal of costs must be 0")
    return [list(row) for row in matrix.tolist()]


def _rules(costs: Mapping[Any, Any]) -> list[tuple[str, str, float]]:
    rules = []
    for key, value in costs.items():
        if isinstance(value, Mapping):
            rules += [(str(key), str(predicted), float(cost)) for predicted, cost in value.items()]
        elif isinstance(key, tuple) and len(key) == 2:
            rules.append((str(key[0]), str(key[1]), float(value)))
        else:
            raise ValueError(f"each key of costs must be a pair (gold, predicted), not {key!r}")
    _check_range(np.array([cost for _, _, cost in rules]))
    return rules


def _check_range(costs: NDArray[np.float64]) -> None:
    for cost in costs[~((costs >= 0) & (costs < _LIMIT))]:
        raise ValueError(f"each cost must be 0 or more and below {_LIMIT:g}, not {cost}")


def cost_matrix(costs: Costs | None, labels: LabelSet) -> NDArray[np.float32]:
    """The costs [gold, predicted]. Of rules that overlap, the one that covers fewer pairs wins, then the dearer."""
    size = len(labels.names)
    if costs is not None and not isinstance(costs, Mapping):
        given = np.asarray(costs, np.float32)
        if len(given) != size:
            raise DataError(f"costs has {len(given)} rows, but the labels are {', '.join(labels.names)}")
        return given
    rules = []
    for gold, predicted, cost in _rules(costs or {}):
        covered = np.outer(_named(gold, labels), _named(predicted, labels))
        if cost and covered.sum() == covered.trace() == 1 and ANY not in (gold, predicted):
            raise DataError(f"a right label costs nothing, but costs gives ({gold!r}, {predicted!r}) {cost}")
        rules.append((covered, cost))
    matrix = np.ones((size, size), np.float32)
    for covered, cost in sorted(rules, key=lambda rule: (-rule[0].sum(), rule[1])):
        matrix[covered] = cost
    np.fill_diagonal(matrix, 0)
    return matrix


def _named(name: str, labels: LabelSet) -> NDArray[np.bool_]:
    if name in labels.names:
        return np.array([label == name for label in labels.names])
    if name != ANY and name not in labels.types:
        raise DataError(f"costs names {name!r}, which is no label or type of the data")
    return np.array([name in (kind, ANY) for kind in labels.type_of_label])
