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
    of_sentences, count = corpus.for_sentences(folds), len(corpus.tokens.sentence_ends)
    weights = np.ones(count, np.float32) if task.sentence_weights is None else task.sentence_weights[:count]
    changes = []
    for fold in np.unique(folds):
        held_out, others = weights * (of_sentences == fold), weights * (of_sentences != fold)
        if held_out.any() and others.any() and (change := _task(corpus, task, train_on(others), held_out)):
            learner = CRF(c2=_C2, solver="lbfgs", tolerance=1e-3)
            changes.append(learner._solve(change, threads=threads, seed=0, progress=False))
    return [linear.scaled(change, 1 / len(changes)) for change in changes]


def _task(corpus: Corpus, task: Task, tagger: Tagger, weights: NDArray[np.float32]) -> Task | None:
    """The sentences that have context features, with the tagger's own scores fixed."""
    table = corpus.table(len(corpus.tokens.columns))
    names: dict[int, list[str]] = {}
    for row, name in tagger._core.context_features(table):
        names.setdefault(row, []).append(name)
    ends = corpus.tokens.sentence_ends
    chosen = np.unique(np.searchsorted(ends, list(names), side="right"))
    chosen = chosen[weights[chosen] > 0]
    if not len(chosen):
        return None
    rows = [range(ends[sentence - 1] if sentence else 0, ends[sentence]) for sentence in chosen]
    scores = tagger._core.score_table(table)
    return Task(
        _estimator.read_dataset(([names.get(row, []) for row in sentence] for sentence in rows), False)[0],
        task.labels,
        task.codes[np.concatenate(rows)],
        learn_transitions=False,
        sentence_weights=weights[chosen],
        earlier=_features.Weights(len(task.labels.names), tagger._model.component("linear")),
        emissions=np.concatenate([scores[sentence][0] for sentence in chosen]),
    )
