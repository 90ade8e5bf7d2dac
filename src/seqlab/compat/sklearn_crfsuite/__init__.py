"""sklearn-crfsuite's interface on seqlab's engine. docs/migrating.md lists the differences."""

from seqlab.compat.sklearn_crfsuite.estimator import CRF

__all__ = ["CRF"]
