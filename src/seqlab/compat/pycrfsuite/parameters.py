"""CRFsuite's algorithms and their parameters."""

from __future__ import annotations

import math
from typing import Any

ALGORITHMS = {
    **{name: name for name in ("lbfgs", "l2sgd", "ap", "pa", "arow")},
    "averaged-perceptron": "ap",
    "passive-aggressive": "pa",
}
NO_LIMIT = 2**31 - 1

_FEATURES = {"feature.minfreq": 0.0, "feature.possible_states": False, "feature.possible_transitions": False}
_ONLINE = {"max_iterations": 100, "epsilon": 0.0}
DEFAULTS: dict[str, dict[str, Any]] = {
    "lbfgs": _FEATURES
    | {"c1": 0.0, "c2": 1.0, "max_iterations": NO_LIMIT, "num_memories": 6, "epsilon": 1e-5, "period": 10}
    | {"delta": 1e-5, "linesearch": "MoreThuente", "max_linesearch": 20},
    "l2sgd": _FEATURES
    | {"c2": 1.0, "max_iterations": 1000, "period": 10, "delta": 1e-6, "calibration.eta": 0.1, "calibration.rate": 2.0}
    | {"calibration.samples": 1000.0, "calibration.candidates": 10, "calibration.max_trials": 20},
    "ap": _FEATURES | _ONLINE,
    "pa": _FEATURES | {"type": 1, "c": 1.0, "error_sensitive": True, "averaging": True} | _ONLINE,
    "arow": _FEATURES | {"variance": 1.0, "gamma": 1.0} | _ONLINE,
}

HELP = {
    "feature.minfreq": "If above 0, a pair gets a weight only if its values add up to at least this much.",
    "feature.possible_states": "Whether an attribute gets weights for the labels that it was never seen with.",
    "feature.possible_transitions": "Whether transitions that were never seen get weights.",
    "c1": "The weight of the L1 penalty.",
    "c2": "The weight of the L2 penalty.",
    "max_iterations": "The most iterations that training may take.",
    "epsilon": "Training stops once the gradient's norm over the weights' (lbfgs), or else the mean loss, is below it.",
    "period": "The number of iterations over which delta is measured.",
    "delta": "Training stops once the loss falls by less than this fraction in a period.",
    "type": "0 for no slack, 1 for PA-I and 2 for PA-II.",
    "c": "How aggressive the steps of PA-I and PA-II are.",
    "error_sensitive": "Whether the margin grows with the number of wrong labels.",
    "averaging": "Whether the model is the mean of the weights after each sequence.",
    "variance": "How free each weight is at first.",
    "gamma": "The larger, the shorter the steps.",
}
WITHOUT_EFFECT = "A setting of CRFsuite's own solver. It is accepted, and has no effect in seqlab."


def converted(name: str, value: Any, default: Any) -> Any:
    """The value, in the type of the parameter's default."""
    if isinstance(default, str):
        return value.decode() if isinstance(value, bytes) else str(value)
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"the parameter {name} must be a finite number, not {value!r}")
    return number if isinstance(default, float) else type(default)(int(number))
