"""Finds the scale at which the scores of a structural SVM or an online learner can be read as log probabilities."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Sentences = NDArray[np.uint32]
Judge = Callable[[Sentences, float], tuple[Sentences, NDArray[np.float64], NDArray[np.uint8]]]
"""Gives the sentence, confidence and rightness of each span that is found in these sentences at this scale."""

_USUAL_SCALE = 2.0  # is the answer where there is too little data to hold any out
_FEWEST_SENTENCES = 50
_SHARE = 8  # one sentence in this many is held out
_RUNS = 4
_STEP = 1.4  # between the scales that are tried
_MOST_STEPS = 12
_PRIOR = 1.0  # keeps the scale near the usual one when there are few spans


def held_out_sentences(weights: NDArray[np.float64]) -> Sentences:
    """A few long runs of the sentences that count, since one from a document that is learned is too easy.

    Both halves of the data give the same places, because `train` may give every sentence twice.
    """
    counted = np.flatnonzero(weights).astype(np.uint32)
    if len(counted) < _FEWEST_SENTENCES:
        return counted[:0]
    half = len(counted) // 2
    run = np.arange(len(counted)) % half * (_SHARE * _RUNS) // half
    return np.extract(run % _SHARE == _SHARE // 2, counted)


def fit_scale(judge: Judge, held_out: Sentences, prior: float = _PRIOR) -> float:
    """Minimises the Brier score of the spans that are found: downhill in steps, and then by a parabola."""
    sentences, scores = held_out, dict[int, float]()

    def score(step: int) -> float:
        nonlocal sentences
        if step not in scores:
            of_spans, confidences, right = judge(sentences, _USUAL_SCALE * _STEP**step)
            sentences = np.unique(of_spans)  # the scale changes no prediction, so the rest can be skipped
            scores[step] = float(np.square(confidences - right).sum()) + prior * math.log(_STEP**step) ** 2
        return scores[step]

    step = 0
    while abs(step) < _MOST_STEPS:
        here, below, above = score(step), score(step - 1), score(step + 1)
        if here <= min(below, above):
            bend = below - 2 * here + above
            return float(_USUAL_SCALE * _STEP ** (step + ((below - above) / (2 * bend) if bend else 0)))
        step += 1 if above < below else -1
    return _USUAL_SCALE * _STEP**step


def matching_scale(judge: Judge, sentences: Sentences, wanted: NDArray[np.float64], guess: float) -> float:
    """The scale at which the spans of these sentences have the mean of the `wanted` confidences, by bisection."""
    scale, step = guess, _STEP**_MOST_STEPS
    while step > 1.02:
        of_spans, confidences, _ = judge(sentences, scale)
        if not len(confidences) or not len(wanted) or abs(confidences.mean() - wanted.mean()) < 1e-4:
            break
        sentences, step = np.unique(of_spans), math.sqrt(step)
        scale *= step if confidences.mean() < wanted.mean() else 1 / step
    return scale
