"""The work of cross-validation, in jobs that can be pickled and run anywhere.

A job is given only its fold's training documents to train on. So nothing that is shared within it, neither the
dataset nor the weights that one penalty hands to the next, has met a held-out label or count.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from seqlab.base.logging import silenced
from seqlab.document import Document
from seqlab.learners.base import Learner
from seqlab.learners.fitting import fit, fit_path
from seqlab.scoring import Score, evaluate
from seqlab.tagger import Tagger
from seqlab.training_set.preparing import prepare
from seqlab.training_set.recipe import Recipe, RunOptions


class FoldJob(NamedTuple):
    training: Sequence[Document]
    held_out: Sequence[Document]
    learner: Learner
    recipe: Recipe
    penalties: Sequence[float] | None
    """The values of the learner's `penalty` to try, or None for the learner as it is."""
    keep_rare: bool | list[str]
    seed: int
    criterion: str


def run_job(job: FoldJob) -> list[Score]:
    """The score on the held-out documents, for each of the job's penalties."""
    learner, keep_rare = job.learner.clone(), job.keep_rare
    if not isinstance(keep_rare, bool):
        present = {span.label for document in job.training for span in document.spans}
        keep_rare = [kind for kind in keep_rare if kind in present]

    def score(tagger: Tagger) -> Score:
        return Score.total([evaluate(job.held_out, tagger.annotate(job.held_out), criterion=job.criterion)])

    with silenced():
        data = prepare(
            job.training, job.recipe, learner.needs(job.recipe), RunOptions(seed=job.seed), keep_rare=keep_rare
        )
        if job.penalties is None:
            return [score(fit(learner, data))]
        scores = {value: score(tagger) for value, tagger in fit_path(learner, data, job.penalties)}
        return [scores[value] for value in job.penalties]
