"""From a lesson to a linear tagger."""

from __future__ import annotations

import logging

import numpy as np
from numpy.typing import NDArray

from seqlab.base.muffling import silenced
from seqlab.learners import context, privacy
from seqlab.learners.estimator import Estimator
from seqlab.learners.lesson import Lesson
from seqlab.learners.task import Task
from seqlab.models import linear
from seqlab.models.file import Arrays, named
from seqlab.tagger import Tagger

_log = logging.getLogger("seqlab")


def train_linear(estimator: Estimator, lesson: Lesson) -> Tagger:
    task = lesson.task()
    if lesson.keep_rare is not True:
        privacy.log_dropped_keys(
            task.dataset.num_private_keys, task.dataset.num_keys, has_identifiers=lesson.preset == "deid"
        )
    if lesson.dev is not None:
        task = task._replace(dev_score=lambda arrays: lesson.dev_score(_tagger(estimator, lesson, arrays)))
    arrays = _solve(estimator, lesson, task)
    return _tagger(estimator, lesson, with_context(arrays, estimator, lesson, task))


def with_context(arrays: Arrays, estimator: Estimator, lesson: Lesson, task: Task) -> Arrays:
    """The weights and, if the lesson asks for document context, those that this estimator learns for it."""
    if not lesson.features.described.get("context") or lesson.earlier is not None:
        return arrays

    def train_on(sentence_weights: NDArray[np.float32]) -> Tagger:
        part = task._replace(sentence_weights=np.tile(sentence_weights, lesson.copies), dev_score=None)
        with silenced():  # it may stop short on purpose
            return _tagger(estimator, lesson, _solve(estimator._stand_in(task), lesson, part))

    _log.info("Learning document context, from %d more models that each leave out some documents", context.FOLDS)
    for change in context.learn_context(lesson.corpus, lesson.documents, task, train_on, lesson.threads):
        arrays = linear.added(arrays, change, len(lesson.labels.names))
    return arrays


def _solve(estimator: Estimator, lesson: Lesson, task: Task) -> Arrays:
    return estimator._solve(task, threads=lesson.threads, seed=lesson.seed, progress=lesson.progress)


def _tagger(estimator: Estimator, lesson: Lesson, arrays: Arrays) -> Tagger:
    return lesson.tagger(named("linear", arrays), estimator._settings() | estimator._chosen())
