"""scikit-learn's metrics over the tokens of sequences. `seqlab.evaluate` scores spans."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from seqlab.base.extras import require
from seqlab.compat.sklearn_crfsuite.utils import flatten
from seqlab.errors import DataError

Labels = Iterable[Iterable[Any]]


def _paired(y_true: Labels, y_pred: Labels) -> tuple[list[list[Any]], list[list[Any]]]:
    true, predicted = [list(labels) for labels in y_true], [list(labels) for labels in y_pred]
    if len(true) != len(predicted):
        raise DataError(f"y_true has {len(true):,} sequences but y_pred has {len(predicted):,}")
    for number, (a, b) in enumerate(zip(true, predicted, strict=True)):
        if len(a) != len(b):
            raise DataError(f"sequence {number} has {len(a)} labels in y_true but {len(b)} in y_pred")
    return true, predicted


def _flat(name: str, y_true: Labels, y_pred: Labels, **options: Any) -> Any:
    metric = getattr(require("sklearn.metrics", "sklearn_crfsuite.metrics", install="scikit-learn"), name)
    return metric(*map(flatten, _paired(y_true, y_pred)), **options)


def flat_accuracy_score(y_true: Labels, y_pred: Labels) -> float:
    return float(_flat("accuracy_score", y_true, y_pred))


def flat_precision_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    return _flat("precision_score", y_true, y_pred, **kwargs)


def flat_recall_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    return _flat("recall_score", y_true, y_pred, **kwargs)


def flat_f1_score(y_true: Labels, y_pred: Labels, **kwargs: Any) -> Any:
    return _flat("f1_score", y_true, y_pred, **kwargs)


def flat_fbeta_score(y_true: Labels, y_pred: Labels, beta: float, **kwargs: Any) -> Any:
    return _flat("fbeta_score", y_true, y_pred, beta=beta, **kwargs)


def flat_classification_report(
    y_true: Labels, y_pred: Labels, labels: Sequence[Any] | None = None, **kwargs: Any
) -> Any:
    return _flat("classification_report", y_true, y_pred, labels=labels, **kwargs)


def sequence_accuracy_score(y_true: Labels, y_pred: Labels) -> float:
    """The share of the sequences that are wholly right."""
    true, predicted = _paired(y_true, y_pred)
    return sum(a == b for a, b in zip(true, predicted, strict=True)) / max(len(true), 1)
