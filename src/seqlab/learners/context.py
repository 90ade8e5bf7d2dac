"""Learns how much document context counts.

A model gets its own training data right, so there would be nothing to learn from. Each document is therefore tagged
by a model that was trained without it, and a small CRF learns what to add to that model's scores.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab._core import estimator as _estimator
from seqlab._core import features as _features
from seqlab.document import Document
from seqlab.document.groups import group_numbers
from seqlab.learners.corpus import Corpus
from seqlab.learners.crf import CRF
from seqlab.learners.task import Task
from seqlab.models import linear
from seqlab.models.file import Arrays
from seqlab.tagger import Tagger

FOLDS = 3
_C2 = 0.25


def learn_context(
    corpus: Corpus,
    documents: Sequence[Document],
    task: Task,
    train_on: Callable[[NDArray[np.float32]], Tagger],
    threads: int,
) -> list[Arrays]:
    """The weights of the context features, in parts to add up: a mean over the folds.

    train_on: trains a tagger with these weights for the corpus's sentences.
    """
    folds = np.array(group_numbers(documents)) % FOLDS
    weights = task.weights[: len(corpus.tokens.sentence_ends)]
    changes = []
    for fold in np.unique(folds):
        held_out = corpus.for_sentences(folds == fold)
        if not (weights[held_out].any() and weights[~held_out].any()):
            continue
        if change := _task(corpus, folds == fold, task, train_on(weights * ~held_out)):
            learner = CRF(c2=_C2, solver="lbfgs", tolerance=1e-3)
            changes.append(learner._solve(change, threads=threads, seed=0, progress=False))
    return [linear.scaled(change, 1 / len(changes)) for change in changes]


def _task(corpus: Corpus, documents: NDArray[np.bool_], task: Task, tagger: Tagger) -> Task | None:
    """The sentences of these documents that have context features, with the tagger's own scores fixed."""
    table, sentences = corpus.table_of(documents), np.flatnonzero(corpus.for_sentences(documents))
    sizes, weights = corpus.sentence_sizes[sentences], task.weights[sentences]
    ends = sizes.cumsum()
    names: dict[int, list[str]] = {}
    for row, name in tagger._core.context_features(table):
        names.setdefault(row, []).append(name)
    chosen = np.unique(np.searchsorted(ends, list(names), side="right"))
    chosen = chosen[weights[chosen] > 0]
    if not len(chosen):
        return None
    features = ([names.get(row, []) for row in range(ends[at] - sizes[at], ends[at])] for at in chosen)
    starts = corpus.tokens.sentence_ends[sentences] - sizes
    scores = tagger._core.score_table(table)
    return Task(
        _estimator.read_dataset(features, False)[0],
        task.labels,
        task.codes[linear.runs(starts[chosen], sizes[chosen])],
        learn_transitions=False,
        sentence_weights=weights[chosen],
        earlier=_features.Weights(len(task.labels.names), tagger._model.component("linear")),
        emissions=np.concatenate([scores[at][0] for at in chosen]),
    )
