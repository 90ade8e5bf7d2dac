"""What all linear learners share."""

from __future__ import annotations

import abc
from typing import Any

from seqlab.learners.task import Task
from seqlab.models.file import Arrays


class Estimator(abc.ABC):
    objective_: float
    converged_: bool
    history_: list[dict[str, Any]]

    @abc.abstractmethod
    def _check(self) -> None:
        """Raises ValueError if a setting is out of range."""

    @abc.abstractmethod
    def _settings(self) -> dict[str, Any]:
        """How the model was trained, for its file."""

    @abc.abstractmethod
    def _solve(self, task: Task, *, threads: int, seed: int, progress: bool) -> Arrays:
        """Learns the weights, and sets `objective_`, `converged_` and `history_`."""
