"""Training. Each learner is imported from its own module, so that a short job pays for no other."""

from seqlab.learners.qp import solve_cutting_plane_qp

__all__ = ["solve_cutting_plane_qp"]
