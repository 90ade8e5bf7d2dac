"""Choosing settings by cross-validation."""

from seqlab.experiments.grid import Range
from seqlab.experiments.tuning import Trial, Tuning, tune

__all__ = ["Range", "Trial", "Tuning", "tune"]
