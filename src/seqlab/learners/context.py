"""Learns how much document context counts.

A model gets its own training data right, so there would be nothing to learn from. Each document is therefore tagged
by a model that was trained without it, and a small CRF learns what to add to that model's scores.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from seqlab._core import estimator as _estimator
from seqlab._core import features as _features
from seqlab.document import Document
from seqlab.learners.corpus import Corpus
from seqlab.learners.crf import CRF
from seqlab.learners.task import Task
from seqlab.models.file import Arrays
from seqlab.tagger import Tagger

FOLDS = 3
_C2 = 0.5


def folds_of(documents: Sequence[Document]) -> NDArray[np.intp]:
    """Each document's fold. A patient's documents, and copies of one text, stay together."""
    numbers: dict[tuple[bool, object], int] = {}
    keys = ((False, doc.text) if doc.group is None else (True, doc.group) for doc in documents)
    return np.array([numbers.setdefault(key, len(numbers)) % FOLDS for key in keys])


def learn_context(
    corpus: Corpus,
    folds: NDArray[np.intp],
    task: Task,
    final: Arrays,
    train_on: Callable[[NDArray[np.float32]], Tagger],
    threads: int,
) -> Arrays | None:
    """The weights of the context features, or None if the data has none.

    train_on: trains a tagger with these weights for the corpus's sentences.
    """
    ends = corpus.tokens.sentence_ends.tolist()
    of_sentences = corpus.for_sentences(folds)
    weights = np.ones(len(ends), np.float32) if task.sentence_weights is None else task.sentence_weights[: len(ends)]
    table = corpus.table(len(corpus.tokens.columns))
    X, emissions, codes, chosen = list[list[list[str]]](), [], [], []
    for fold in np.unique(folds):
        if not weights[of_sentences != fold].any():
            continue
        core = train_on(weights * (of_sentences != fold))._core
        names: dict[int, list[str]] = {}
        for row, name in core.context_features(table):
            names.setdefault(row, []).append(name)
        scores = core.score_table(table)
        for sentence, (start, end) in enumerate(itertools.pairwise([0, *ends])):
            if of_sentences[sentence] == fold and weights[sentence] and any(row in names for row in range(start, end)):
                X.append([names.get(row, []) for row in range(start, end)])
                emissions.append(scores[sentence][0])
                codes.append(task.codes[start:end])
                chosen.append(sentence)
    if not X:
        return None
    change = Task(
        _estimator.read_dataset(X, False)[0],
        task.labels,
        np.concatenate(codes),
        learn_transitions=False,
        sentence_weights=weights[chosen],
        earlier=_features.Weights(len(task.labels.names), final),
        emissions=np.concatenate(emissions),
    )
    return CRF(c2=_C2, solver="lbfgs", tolerance=1e-3)._solve(change, threads=threads, seed=0, progress=False)
