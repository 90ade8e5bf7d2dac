"""Checks the shapes and types that `seqlab.chain` is given, and gives its results the same form."""

from __future__ import annotations

import itertools
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core import chain as _core
from seqlab.errors import DataError

_READ_IN_PLACE = (np.dtype(np.float32), np.dtype(np.float64))
_MAX_COST = 1e36


class ChainBatch:
    """One sequence, a 3-D array of them (`stacked`) or a list of them (`listed`), ready for the core.

    Whatever has a value for each token lies in one array of `num_rows` rows, padding tokens included.
    """

    def __init__(
        self,
        emissions: Any,
        transitions: Any,
        lengths: Any,
        pinned: Any,
        allowed: Any,
        threads: int,
        gold: Any = None,
        cost: Any = None,
    ) -> None:
        self.listed = isinstance(emissions, (list, tuple)) and (
            not emissions or _scores(emissions[0], "sequence 0: emissions").ndim >= 2
        )
        arrays = self._listed_emissions(emissions) if self.listed else [_scores(emissions, "emissions")]
        if arrays and arrays[0].ndim not in (2, 3):
            raise DataError(f"emissions must be [token, label] or [sequence, token, label], not {arrays[0].shape}")
        self.stacked = not self.listed and arrays[0].ndim == 3
        self.num_labels: int = arrays[0].shape[-1] if arrays else 1
        if self.num_labels == 0:
            raise DataError("emissions must have at least one label")

        # The token axes of each array.
        self._shapes = [array.shape[:-1] for array in arrays]
        if self.stacked:
            size, width = self._shapes[0]
            self.lengths = [width] * size if lengths is None else _checked_lengths(lengths, size, width)
            widths = [width] * size
        elif lengths is None:
            self.lengths = widths = [len(array) for array in arrays]
        else:
            raise DataError("lengths goes only with emissions of [sequence, token, label]")
        *self._first_rows, self.num_rows = itertools.accumulate(widths, initial=0)

        self.core = _core.Batch(
            arrays,
            self._transitions(transitions) if arrays else [],
            self.lengths,
            self._first_rows,
            self.num_labels,
            None if pinned is None else self._rows(pinned, "pinned", self._labels),
            None if allowed is None else self._rows(allowed, "allowed", self._mask),
            None if gold is None else self._rows(gold, "gold", self._labels),
            None if gold is None or not arrays else self._cost(cost),
            positive(threads, "threads"),
        )

    def by_token(self, rows: NDArray[Any], skipped: int = 0) -> Any:
        """Cuts a result into sequences, and drops `skipped` rows from the start of each."""
        if self.stacked:
            return rows.reshape(self._shapes[0] + rows.shape[1:])[:, skipped:]
        if not self.listed:
            return rows[skipped:]
        pieces = zip(self._first_rows, self.lengths, strict=True)
        return [rows[first + skipped : first + length] for first, length in pieces]

    def by_sequence(self, values: list[Any] | NDArray[Any]) -> Any:
        """Gives a value for each sequence the form that the sequences came in."""
        if self.stacked:
            return values
        if isinstance(values, np.ndarray):
            values = values.tolist() if values.ndim == 1 else list(values)
        return values if self.listed else values[0]

    def for_each(self, values: Any, name: str) -> Sequence[Any]:
        """The items of an argument that a batch takes once for each sequence."""
        if not (self.listed or self.stacked):
            return [values]
        has_items = isinstance(values, Sequence) or (isinstance(values, np.ndarray) and values.ndim > 0)
        if not has_items or len(values) != len(self.lengths):
            raise DataError(f"{name} must be a list with one item for each of {len(self.lengths)} sequences")
        return list(values)

    def _listed_emissions(self, emissions: Sequence[Any]) -> list[NDArray[Any]]:
        arrays = [_scores(item, f"sequence {index}: emissions") for index, item in enumerate(emissions)]
        for index, array in enumerate(arrays):
            if array.ndim != 2 or array.shape[1] != arrays[0].shape[-1]:
                raise DataError(
                    f"sequence {index}: emissions must be [token, {arrays[0].shape[-1]} labels], "
                    f"not of shape {array.shape}"
                )
        return arrays

    def _transitions(self, transitions: Any) -> list[NDArray[Any]]:
        square = (self.num_labels, self.num_labels)

        def checked(given: Any, name: str, tokens: tuple[int, ...]) -> NDArray[Any]:
            array, per_token = _scores(given, name), (*tokens[:-1], max(tokens[-1] - 1, 0), *square)
            if array.shape not in (square, per_token):
                raise DataError(
                    f"{name} must have the shape {square}, or {per_token} for a matrix between each two "
                    f"tokens, not {array.shape}"
                )
            return array

        has_first = self.listed and isinstance(transitions, (list, tuple)) and transitions
        if has_first and _scores(transitions[0], "sequence 0: transitions").ndim >= 2:
            return [
                checked(given, f"sequence {index}: transitions", self._shapes[index])
                for index, given in enumerate(self.for_each(transitions, "transitions"))
            ]
        if self.listed and (shape := _scores(transitions, "transitions").shape) != square:
            raise DataError(
                f"transitions must have the shape {square}, not {shape}, or be a list with an array for each sequence"
            )
        return [checked(transitions, "transitions", self._shapes[0])]

    def _rows(
        self, given: Any, name: str, convert: Callable[[Any, str, tuple[int, ...]], NDArray[Any]]
    ) -> NDArray[Any] | None:
        if not self.listed:
            return convert(given, name, self._shapes[0])
        pieces = [
            convert(item, f"sequence {index}: {name}", self._shapes[index])
            for index, item in enumerate(self.for_each(given, name))
        ]
        return np.concatenate(pieces) if pieces else None

    def _labels(self, given: Any, name: str, tokens: tuple[int, ...]) -> NDArray[np.int64]:
        if given is not None and not isinstance(given, Mapping):
            return _shaped(_integers(given, name), name, tokens)
        labels = np.full(tokens, -1, np.int64)
        for place, label in (given or {}).items():
            index = _integers(place, f"{name}'s places").reshape(-1)
            if len(index) != len(tokens) or (index < 0).any() or (index >= tokens).any():
                raise DataError(f"{name} names the place {place}, but the tokens have the shape {tokens}")
            labels[tuple(index)] = _shaped(_integers(label, name), f"{name}'s label at {place}", ())
        return labels

    def _mask(self, given: Any, name: str, tokens: tuple[int, ...]) -> NDArray[np.uint8]:
        shape = (*tokens, self.num_labels)
        mask = np.ones(shape, np.bool_) if given is None else _array(given, name, "b", "booleans")
        return _shaped(mask, name, shape).astype(np.uint8)

    def _cost(self, cost: Any) -> NDArray[np.float32]:
        if cost is None:
            return 1 - np.eye(self.num_labels, dtype=np.float32)
        matrix = _shaped(_scores(cost, "cost"), "cost", (self.num_labels, self.num_labels))
        for gold, label in np.argwhere(~(abs(matrix) <= _MAX_COST)):
            raise DataError(f"cost[{gold}, {label}] is {matrix[gold, label]}; it must lie within ±{_MAX_COST}")
        return matrix.astype(np.float32)

    def checked_spans(self, index: int, spans: Any) -> list[tuple[int, list[int], int | None]]:
        """The spans asked of one sequence, each as (start, labels, not_next)."""
        checked = []
        try:
            for start, given, *rest in spans:
                (not_next,) = rest or (None,)
                labels = [operator.index(label) for label in given]
                not_next = None if not_next is None else operator.index(not_next)
                checked.append((operator.index(start), labels, not_next))
        except (TypeError, ValueError):
            raise DataError(
                f"sequence {index}, span {len(checked)}: give a list of (start, labels) or "
                "(start, labels, not_next), in integers"
            ) from None
        for number, (start, labels, not_next) in enumerate(checked):
            place = f"sequence {index}, span {number}"
            if not 0 <= start < start + len(labels) <= self.lengths[index]:
                raise DataError(
                    f"{place}: it has {len(labels)} labels from token {start}, but must cover one or more "
                    f"of the {self.lengths[index]} tokens and no others"
                )
            if not all(0 <= label < self.num_labels for label in (*labels, not_next or 0)):
                raise DataError(f"{place}: labels must be from 0 to {self.num_labels - 1}")
        return checked


def positive(value: int, name: str) -> int:
    if not isinstance(value, (int, np.integer)) or value < 1:
        raise DataError(f"{name} must be an integer of 1 or more, not {value!r}")
    return min(int(value), sys.maxsize)


def _array(given: Any, name: str, kinds: str, described: str) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError:
        raise DataError(f"{name} must be an array, with rows of equal length") from None
    # NumPy makes floats of an empty list.
    if array.dtype.kind not in kinds and array.size:
        raise DataError(f"{name} must hold {described}, not {array.dtype.name}")
    return array


def _scores(given: Any, name: str) -> NDArray[Any]:
    array = _array(given, name, "fiu", "real numbers")
    return array if array.dtype in _READ_IN_PLACE else array.astype(np.float64)


def _integers(given: Any, name: str) -> NDArray[np.int64]:
    return _array(given, name, "iu", "integers").astype(np.int64, copy=False)


def _shaped(array: NDArray[Any], name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    if array.shape != shape:
        raise DataError(f"{name} must have the shape {shape}, not {array.shape}")
    return array


def _checked_lengths(lengths: Any, size: int, width: int) -> list[int]:
    checked: list[int] = _shaped(_integers(lengths, "lengths"), "lengths", (size,)).tolist()
    if checked and not 0 <= min(checked) <= max(checked) <= width:
        index = next(index for index, length in enumerate(checked) if not 0 <= length <= width)
        raise DataError(f"sequence {index}: its length is {checked[index]}, but must be from 0 to {width}")
    return checked
