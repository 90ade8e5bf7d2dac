"""Translates CRFsuite's settings into a learner and a linear problem."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from seqlab._core.features import Dataset
from seqlab.compat.pycrfsuite.log import Holdout, Log, Pace
from seqlab.compat.pycrfsuite.parameters import NO_LIMIT
from seqlab.compat.pycrfsuite.sequences import CollectedSequences
from seqlab.errors import DataError
from seqlab.learners.crf import CRF
from seqlab.learners.estimator import Estimator
from seqlab.learners.linear_problem import LinearProblem, SolverOptions
from seqlab.learners.online import AROW, SLACKS, PassiveAggressive, Perceptron
from seqlab.models.labels import GIVEN, LabelSet
from seqlab.training_set.recipe import RunOptions

_TOLERANCE, _USUAL_DELTA = 1e-5, 1e-5  # CRFsuite's rules come about this near the optimum, with that delta and epsilon
_SGD_TOLERANCE = 1e-4
# With much data and a fair L2 penalty, this share of a limit on L-BFGS's iterations mostly takes the stochastic solver
# further than those would go. Where the L1 penalty leads, it does not.
_SHARE_OF_LIMIT, _FEWEST_PASSES, _MUCH_DATA, _FAIR_PENALTY = 0.4, 30, 50_000, 0.1
_MOST_STEPS = 4


def train(
    examples: CollectedSequences,
    algorithm: str,
    params: dict[str, Any],
    holdout: int,
    say: Callable[[str], None],
    *,
    store: bool,
) -> bytes:
    """Trains a model. Returns its file if `store` is set, and otherwise no bytes."""
    with examples.lock:
        is_held_out = (np.array(examples.groups, int) == holdout) & (holdout >= 0)
        if is_held_out.all():
            raise DataError("there is nothing to train on: no sequence was appended, or all are empty or held out")
        if holdout >= 0 and not is_held_out.any():
            raise DataError(f"there is nothing to hold out: the group {holdout} has no sequence, or only empty ones")
        labels, dataset = list(examples.labels), examples.collector.dataset()
        codes = np.array(examples.codes, np.uint32)
        num_tokens = int(np.array(examples.sizes)[~is_held_out].sum())
        scored = Holdout(examples, np.flatnonzero(is_held_out)) if holdout >= 0 else None
    learner = _learner(algorithm, params)
    learner.settings()
    log = Log(say, algorithm, params, scored, _pace(algorithm, params, dataset, num_tokens))
    problem = LinearProblem(
        dataset,
        LabelSet(map(str, range(len(labels))), GIVEN),
        codes,
        sentence_weights=(~is_held_out).astype(np.float32) if scored else None,
        all_transitions=params["feature.possible_transitions"] and params["feature.minfreq"] <= 0,
        min_sum=params["feature.minfreq"],
        name_of=examples.name_of,
    )
    log.start(holdout)
    arrays = learner.solve(problem, SolverOptions(watcher=log, rescaling=False), RunOptions())
    log.finish(learner.stop_reason_ != "limit")
    if not store:
        return b""
    with examples.lock:
        file = examples.collector.model_file(arrays, [label.encode(errors="surrogateescape") for label in labels])
    log.stored(file, dataset.num_keys)
    return file


def _learner(algorithm: str, params: dict[str, Any]) -> Estimator:
    # A pair that was never seen has the sum 0, so any cut-off takes it out again.
    all_pairs = params["feature.possible_states"] and params["feature.minfreq"] <= 0
    if algorithm in ("lbfgs", "l2sgd"):
        for name in ("epsilon", "delta", "period"):
            if params.get(name, 0) < 0:
                raise ValueError(f"{name} must be 0 or more, not {params[name]}")
        strictness = min(1, max(params["delta"], params.get("epsilon", 0)) / _USUAL_DELTA)
        return CRF(
            c1=params.get("c1", 0),
            c2=params["c2"],
            tolerance=_TOLERANCE * strictness if algorithm == "lbfgs" else _SGD_TOLERANCE,
            max_iterations=params["max_iterations"] or (NO_LIMIT if algorithm == "lbfgs" else 0),
            all_pairs=all_pairs,
        )
    shared = {"max_iterations": params["max_iterations"], "epsilon": params["epsilon"], "all_pairs": all_pairs}
    if algorithm == "ap":
        return Perceptron(**shared)
    if algorithm == "arow":
        return AROW(variance=params["variance"], gamma=params["gamma"], **shared)
    if params["type"] not in range(len(SLACKS)):
        raise ValueError(f"the parameter type must be 0, 1 or 2, not {params['type']}")
    switches = {name: params[name] for name in ("error_sensitive", "averaging")}
    return PassiveAggressive(c=params["c"], slack=SLACKS[params["type"]], **switches, **shared)


def _pace(algorithm: str, params: dict[str, Any], dataset: Dataset, num_tokens: int) -> Pace:
    """With little data, a weak penalty or large values, one pass may gain less than an iteration of CRFsuite."""
    if algorithm != "lbfgs" or params["max_iterations"] in (0, NO_LIMIT):
        return Pace()
    if dataset.largest_value > 1:
        return Pace(steps=_MOST_STEPS)
    if num_tokens >= _MUCH_DATA and params["c2"] >= max(params["c1"], _FAIR_PENALTY):
        return Pace(enough=max(_FEWEST_PASSES, _SHARE_OF_LIMIT * params["max_iterations"]))
    fewest = 2 if max(params["c1"], params["c2"]) < _FAIR_PENALTY else 1
    return Pace(steps=min(fewest * math.ceil(_MUCH_DATA / num_tokens), _MOST_STEPS))
