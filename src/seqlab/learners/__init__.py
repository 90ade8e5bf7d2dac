"""Training."""

from seqlab.learners.crf import CRF
from seqlab.learners.lstm import LSTM
from seqlab.learners.online import AROW, PassiveAggressive, Perceptron
from seqlab.learners.qp import solve_cutting_plane_qp
from seqlab.learners.ssvm import SSVM
from seqlab.learners.training import train

__all__ = ["AROW", "CRF", "LSTM", "SSVM", "PassiveAggressive", "Perceptron", "solve_cutting_plane_qp", "train"]
