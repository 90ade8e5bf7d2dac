"""Counts of spans, the scores that follow from them, and their table."""

from __future__ import annotations

import unicodedata
from typing import Any

from seqlab.document import printable


class Score:
    """How many spans are `gold`, `predicted` and `correct`. A score with nothing to divide by is 0."""

    def __init__(self, gold: int, predicted: int, correct: int) -> None:
        self.gold = gold
        self.predicted = predicted
        self.correct = correct

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _COLUMNS}

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Score) else NotImplemented

    def __repr__(self) -> str:
        return f"Score(gold={self.gold}, predicted={self.predicted}, correct={self.correct})"


_COLUMNS = ("precision", "recall", "f1", "gold", "predicted", "correct")


class Evaluation(Score):
    """The micro-averaged score, with one for each of `labels` and the `criterion` that gave them."""

    def __init__(self, labels: dict[str, Score], criterion: str, description: str) -> None:
        super().__init__(
            sum(score.gold for score in labels.values()),
            sum(score.predicted for score in labels.values()),
            sum(score.correct for score in labels.values()),
        )
        self.labels = labels
        self.criterion = criterion
        self.description = description

    def to_dict(self) -> dict[str, Any]:
        labels = {label: score.to_dict() for label, score in self.labels.items()}
        return super().to_dict() | {"criterion": self.criterion, "labels": labels}

    def __repr__(self) -> str:
        rows = [["label", "precision", "recall", "F1", "gold", "predicted", "correct"]]
        for label, score in [*self.labels.items(), ("overall", self)]:
            shares = [f"{100 * share:.2f}" for share in (score.precision, score.recall, score.f1)]
            counts = [f"{count:,}" for count in (score.gold, score.predicted, score.correct)]
            rows.append([printable(label), *shares, *counts])
        label_width, *widths = (max(map(_width, column)) for column in zip(*rows, strict=True))
        lines = [
            "  ".join([label + " " * (label_width - _width(label)), *map(str.rjust, cells, widths)])
            for label, *cells in rows
        ]
        lines.insert(-1, "-" * len(lines[0]))
        return "\n".join([*lines, f"Criterion: {self.criterion} ({self.description})"])


def _width(text: str) -> int:
    """The terminal cells that a text takes."""
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
