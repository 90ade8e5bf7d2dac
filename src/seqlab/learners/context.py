"""Learns how much document context counts.

A model gets its own training data right, so there would be nothing to learn from. Each document is therefore tagged
by a model that was trained without it, and a small CRF learns what to add to that model's scores.
"""

from __future__ import annotations

import dataclasses

import numpy as np
from numpy.typing import NDArray

from seqlab._core import estimator as _estimator
from seqlab.base.logging import logger, silenced
from seqlab.document.groups import group_numbers
from seqlab.features import Features
from seqlab.learners.crf import CRF
from seqlab.learners.linear_learner import LinearLearner
from seqlab.learners.linear_problem import LinearProblem, SolverOptions
from seqlab.models import linear
from seqlab.models.component import Arrays
from seqlab.models.feature_sets import TextFeatures
from seqlab.models.tagger_model import Layer
from seqlab.training_set.data import TrainingSet
from seqlab.training_set.recipe import RunOptions

FOLDS = 3
_C2 = 0.25
_SCALE_FOR_OTHERS = 2  # a network is surer of itself than a CRF, so it takes more to change its mind


def learn_context(learner: LinearLearner, data: TrainingSet, problem: LinearProblem) -> Arrays:
    """The weights of the context features: a mean over the folds, whose models the learner fits to the problem."""
    logger.info("Learning document context, from %d more models that each leave out some documents", FOLDS)
    folds = np.array(group_numbers(data.documents)) % FOLDS
    weights = problem.weights[: len(data.corpus.tokens.sentence_ends)]
    changes = []
    for fold in np.unique(folds):
        held_out = data.corpus.for_sentences(folds == fold)
        if not (weights[held_out].any() and weights[~held_out].any()):
            continue
        part = problem._replace(sentence_weights=np.resize(weights * ~held_out, len(problem.weights)))
        with silenced():  # it may stop short on purpose
            layer = learner.cheap_clone(problem).solve_layer(data, part)
        if change := _problem(data, folds == fold, weights, dataclasses.replace(layer, context=linear.EMPTY)):
            run = RunOptions(data.run.threads)
            changes.append(CRF(c2=_C2, solver="lbfgs").solve(change, SolverOptions(tolerance=1e-3), run))
    total = linear.EMPTY
    for weights_of_fold in changes:
        total = linear.added(total, linear.scaled(weights_of_fold, 1 / len(changes)), len(data.labels.names))
    return total


def context_from_crfs(data: TrainingSet) -> Arrays:
    """The context weights for any other learner. CRFs with the same resources stand in for three more of its models."""
    own = data.features
    assert data.options is not None and isinstance(own, TextFeatures)
    usual = data.options._replace(window=Features().window).spelled_out(
        num_columns=own.columns, spaced=data.corpus.spaced, mask_numbers=own.mask_numbers
    )
    data = dataclasses.replace(
        data, features=dataclasses.replace(own, words=usual.words, conjunctions=usual.conjunctions)
    )
    return linear.scaled(learn_context(CRF(), data, CRF.problem_of(data)), _SCALE_FOR_OTHERS)


def _problem(
    data: TrainingSet, documents: NDArray[np.bool_], weights: NDArray[np.float32], layer: Layer
) -> LinearProblem | None:
    """The sentences of these documents that have context features, with the layer's own scores fixed."""
    corpus = data.corpus
    table, sentences = corpus.table_of(documents), np.flatnonzero(corpus.for_sentences(documents))
    sizes, weights, scores = corpus.sentence_sizes[sentences], weights[sentences], layer.scores(table)
    ends = sizes.cumsum()
    names: dict[int, list[str]] = {}
    for row, name in layer.core.context_features(table):
        names.setdefault(row, []).append(name)
    chosen = np.unique(np.searchsorted(ends, list(names), side="right"))
    chosen = chosen[weights[chosen] > 0]
    if not len(chosen):
        return None
    features = ([names.get(row, []) for row in range(ends[at] - sizes[at], ends[at])] for at in chosen)
    starts = corpus.tokens.sentence_ends[sentences] - sizes
    return LinearProblem(
        _estimator.read_dataset(features, False)[0],
        data.labels,
        data.targets[linear.runs(starts[chosen], sizes[chosen])],
        learn_transitions=False,
        sentence_weights=weights[chosen],
        base=linear.EMPTY | {"transitions": layer.transitions.ravel()},
        emissions=np.concatenate([scores[at][0] for at in chosen]),
    )
