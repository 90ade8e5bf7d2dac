"""Scorers for the `scoring` argument of scikit-learn's searches."""

from seqlab.base.extras import require
from seqlab.compat.sklearn_crfsuite import metrics

_make_scorer = require("sklearn.metrics", "sklearn_crfsuite.scorers", install="scikit-learn").make_scorer

flat_accuracy = _make_scorer(metrics.flat_accuracy_score)
sequence_accuracy = _make_scorer(metrics.sequence_accuracy_score)
