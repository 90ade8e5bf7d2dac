"""Training."""

from seqlab.learners.crf import CRF
from seqlab.learners.training import train

__all__ = ["CRF", "train"]
