"""A task as the core's solvers take it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from seqlab._core import learn as _learn
from seqlab.learners.task import Task

_NEVER = 2**32 - 1


def make_problem(
    task: Task, min_count: int, all_pairs: bool | None, margins: NDArray[np.float32] | None = None
) -> _learn.Problem:
    if all_pairs is None:
        dense_from = max(4, len(task.labels.names) // 4) if task.built_in else 1
    else:
        dense_from = 1 if all_pairs else _NEVER
    nothing = np.zeros(0, np.float32)
    return _learn.Problem(
        task.dataset,
        task.labels.core,
        task.codes,
        nothing if task.sentence_weights is None else task.sentence_weights,
        nothing if margins is None else margins,
        task.learn_transitions,
        min(min_count, _NEVER),
        dense_from,
        task.all_transitions,
        task.min_sum,
        task.earlier,
        nothing if task.emissions is None else task.emissions,
    )
