"""Precision, recall and F1 of predicted spans."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable

from seqlab.document import Document
from seqlab.scoring.criteria import CRITERIA, criterion_named
from seqlab.scoring.pairing import pair_documents
from seqlab.scoring.scores import Evaluation, Score

__all__ = ["CRITERIA", "Evaluation", "Score", "evaluate"]

_MANY = 20
_log = logging.getLogger("seqlab")


def evaluate(gold: Iterable[Document], predicted: Iterable[Document], *, criterion: str = "exact") -> Evaluation:
    """Scores the predicted spans against the gold ones, micro-averaged and by label.

    Both sides must hold the same texts, in any order. `criterion` is one of CRITERIA.
    """
    rule = criterion_named(criterion)
    pairs = pair_documents(gold, predicted)
    in_gold: Counter[str] = Counter()
    in_predicted: Counter[str] = Counter()
    in_both: Counter[str] = Counter()
    for gold_labels, predicted_labels, correct_labels in rule.match(pairs):
        in_gold.update(gold_labels)
        in_predicted.update(predicted_labels)
        in_both.update(correct_labels)
    if not in_gold and in_predicted:
        _log.warning("The gold documents have no spans; check their format and label column")
    elif in_predicted.total() >= _MANY and sum(in_predicted[label] for label in in_gold) < in_predicted.total() / 4:
        _log.warning(
            "Most predicted spans have types that the gold lacks; check each side's label column and --relabel"
        )
    labels = {
        label: Score(in_gold[label], in_predicted[label], in_both[label])
        for label in sorted(in_gold.keys() | in_predicted.keys())
    }
    return Evaluation(labels, rule.name, rule.description)
