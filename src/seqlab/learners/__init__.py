"""Training."""

from seqlab.learners.crf import CRF
from seqlab.learners.lstm import LSTM
from seqlab.learners.qp import solve_cutting_plane_qp
from seqlab.learners.ssvm import SSVM
from seqlab.learners.training import train

__all__ = ["CRF", "LSTM", "SSVM", "solve_cutting_plane_qp", "train"]
