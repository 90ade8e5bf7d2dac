"""For the `scoring` of scikit-learn's searches."""

from seqlab.compat.sklearn_crfsuite import metrics
from seqlab.extras import require

_make_scorer = require("sklearn.metrics", "sklearn_crfsuite.scorers", install="scikit-learn").make_scorer

flat_accuracy = _make_scorer(metrics.flat_accuracy_score)
sequence_accuracy = _make_scorer(metrics.sequence_accuracy_score)
