"""The learners by the names that `train` and model files use."""

from seqlab.learners.crf import CRF
from seqlab.learners.estimator import Estimator

LEARNERS: dict[str, type[Estimator]] = {"crf": CRF}
