"""The work of cross-validation, in jobs that can be pickled and run anywhere.

A job is given only its fold's training documents to train on. So nothing that is shared within it, neither the
dataset nor the weights that one penalty hands to the next, has met a held-out label or count.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from seqlab.base.muffling import silenced
from seqlab.document import Document
from seqlab.learners.crf import CRF
from seqlab.learners.describing import settled
from seqlab.learners.estimator import Estimator
from seqlab.learners.presets import preset_named
from seqlab.learners.ssvm import SSVM
from seqlab.learners.task import Task
from seqlab.learners.training import train
from seqlab.models.file import Arrays, Model, named
from seqlab.scoring import Score, evaluate
from seqlab.tagger import Tagger
from seqlab.template import Template


class FoldJob(NamedTuple):
    training: Sequence[Document]
    held_out: Sequence[Document]
    options: dict[str, Any]
    """For `train`."""
    penalties: Sequence[float] | None
    """The values of the learner's `penalty_name` to try, or None for the learner as it is."""
    criterion: str


def run_job(job: FoldJob) -> list[Score]:
    """The score on the held-out documents, for each of the job's penalties."""
    options = job.options | {"learner": copy.copy(job.options["learner"])}  # training leaves its history on it
    options["dial"] = False
    if not isinstance(options["keep_rare"], bool):
        present = {span.label for document in job.training for span in document.spans}
        options["keep_rare"] = [kind for kind in options["keep_rare"] if kind in present]

    def score(tagger: Tagger) -> Score:
        return Score.total([evaluate(job.held_out, tagger.annotate(job.held_out), criterion=job.criterion)])

    with silenced():
        if job.penalties is None:
            return [score(train(job.training, **options))]
        path = options["learner"] = _PathLearner(options["learner"], job.penalties)
        settings, tensors = train(job.training, **options)._model
        scores = {
            value: score(Tagger(Model(settings, tensors | named("linear", arrays)))) for value, arrays in path.solutions
        }
        return [scores[value] for value in job.penalties]


def penalty_name(options: dict[str, Any]) -> str | None:
    """The setting along which training with these options can start warm."""
    learner, features = options["learner"], options["features"]
    if not isinstance(features, Template) and settled(features, preset_named(options["preset"])).context:
        return None  # document context is learned from further models, anew for each penalty
    if isinstance(learner, SSVM):
        return None if learner.solver == "one-slack" else "c"
    return "c2" if isinstance(learner, CRF) else None


class _PathLearner(Estimator):
    """Lets `train` make the dataset and the rest of the model once, for a learner's whole path of penalties."""

    def __init__(self, learner: CRF | SSVM, values: Sequence[float]) -> None:
        self.learner, self.values = learner, values

    def _check(self) -> None:
        self.learner._check()

    def _settings(self) -> dict[str, Any]:
        return self.learner._settings()

    def _solve(self, task: Task, *, threads: int, seed: int, progress: bool) -> Arrays:
        later = self.learner._path(task, self.values, seed)
        first = next(later)
        self.solutions = itertools.chain([first], later)
        return first[1]
