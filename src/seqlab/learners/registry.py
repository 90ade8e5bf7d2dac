"""The learners by the names that `train` and model files use."""

from seqlab.learners.crf import CRF
from seqlab.learners.estimator import Estimator
from seqlab.learners.ssvm import SSVM

LEARNERS: dict[str, type[Estimator]] = {"crf": CRF, "ssvm": SSVM}
