"""Stops any learner once its score on the dev set has stopped rising."""

from __future__ import annotations

import math
from typing import Any

from seqlab.base.logging import logger
from seqlab.models.component import Arrays


class EarlyStopping:
    """Finds the best iteration in a learner's history, so a history from a checkpoint needs no further state."""

    def __init__(self, history: list[dict[str, Any]], best: Arrays | None = None) -> None:
        self._history = history
        self.best = best or {}
        """The weights of the best iteration. They are empty until one has been scored."""

    @property
    def best_iteration(self) -> int:
        """The number of the best iteration, from 1. A tie goes to the later, so a score of 0 is no reason to stop."""
        scored = ((record.get("dev_score", -math.inf), record["iteration"]) for record in self._history)
        return int(max(scored, default=(0, 0))[1])

    def see(self, weights: Arrays, score: float) -> bool:
        """Records the latest iteration's score, and returns whether it is the best."""
        self._history[-1]["dev_score"] = score
        if is_best := self.best_iteration == len(self._history):
            self.best = weights
        return is_best

    def is_exhausted(self, patience: int) -> bool:
        return len(self._history) - self.best_iteration >= patience

    def log_choice(self, unit: str) -> None:
        if self.best:
            score = self._history[self.best_iteration - 1]["dev_score"]
            logger.info(
                "Kept %s %d of %d, which scored %.4f on the dev set",
                unit,
                self.best_iteration,
                len(self._history),
                score,
            )
