"""Reads the training log as it is written. Pickles name this module."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

_FIGURES: dict[str, tuple[str, type]] = {
    "Loss": ("loss", float),
    "Feature norm": ("feature_norm", float),
    "Error norm": ("error_norm", float),
    "Active features": ("active_features", int),
    "Line search trials": ("linesearch_trials", int),
    "Line search step": ("linesearch_step", float),
    "Seconds required for this iteration": ("time", float),
}
_LABEL_LINE = r"(?s)    (.*): \((\d+), (\d+), (\d+)\) \((\S+), (\S+), (\S+)\)\n"
# The log is paragraphs. Each state reads one, and its blank line is an event.
_EVENTS = {
    "FEATGEN": "featgen_end",
    "AFTER_FEATGEN": "prepared",
    "ITERATION": "iteration",
    "AFTER_ITERATION": "optimization_end",
    "STORING": "end",
}


class LabelScore(NamedTuple):
    """One label's counts and ratios on the held-out data. The ratios are None for a label that the data lacks."""

    match: int
    model: int
    ref: int
    precision: float | None
    recall: float | None
    f1: float | None


class TrainLogParser:
    def __init__(self) -> None:
        self.state: str | None = None
        self.featgen_percent = -2
        self.featgen_num_features: int | None = None
        self.featgen_seconds: float | None = None
        self.training_seconds: float | None = None
        self.storing_seconds: float | None = None
        self.iterations: list[dict[str, Any]] = []
        self.last_iteration: dict[str, Any] | None = None
        self.log: list[str] = []
        self.events: list[tuple[str, int, int]] = []

    @property
    def last_log(self) -> str:
        """The text from the event before the last to the last."""
        _, start, end = self.events[-1]
        return "".join(self.log[start:end])

    def feed(self, line: str) -> str | None:
        """Takes the next message, and returns the event that it completes, if any."""
        self.log.append(line)
        event = self._read(line)
        if event is not None:
            self.events.append((event, self.events[-1][2] if self.events else 0, len(self.log)))
        return event

    def _read(self, line: str) -> str | None:
        if self.state is None:
            self.state = "FEATGEN" if line == "Feature generation\n" else "STARTING"
            return "start"
        if line == "\n":
            return self._end_paragraph()
        name, _, value = line.rpartition(": ")
        if self.state == "ITERATION":
            self._read_iteration(line, name, value)
        elif self.state == "FEATGEN" and (line == "." or line.isdigit()):
            self.featgen_percent += 2
            return "featgen_progress"
        elif line == "Feature generation\n":
            self.state = "FEATGEN"
        elif line.startswith("***** "):
            self.state = "ITERATION"
            self.last_iteration = {"num": len(self.iterations) + 1, "scores": {}}
            self.iterations.append(self.last_iteration)
        elif line == "Storing the model\n":
            self.state = "STORING"
        elif name == "Number of features":
            self.featgen_num_features = int(value)
        elif name == "Total seconds required for training":
            self.state, self.training_seconds = "AFTER_ITERATION", float(value)
        elif name == "Seconds required":
            setattr(self, "featgen_seconds" if self.state == "FEATGEN" else "storing_seconds", float(value))
        return None

    def _end_paragraph(self) -> str | None:
        if self.state == "FEATGEN" and self.featgen_seconds is None:
            return None  # this line break only ends the line of dots
        event = _EVENTS.get(self.state or "")
        self.state = {"FEATGEN": "AFTER_FEATGEN", "ITERATION": "AFTER_ITERATION"}.get(self.state or "", self.state)
        return event

    def _read_iteration(self, line: str, name: str, value: str) -> None:
        info = self.iterations[-1]
        if found := re.fullmatch(_LABEL_LINE, line):
            counts, ratios = map(int, found.group(2, 3, 4)), found.group(5, 6, 7)
            info["scores"][found[1]] = LabelScore._make([*counts, *(None if "*" in r else float(r) for r in ratios)])
        elif name in _FIGURES:
            key, kind = _FIGURES[name]
            info[key] = kind(value)
        elif name.startswith("Macro-average"):
            averages = map(float, value.strip("()\n").split(","))
            info.update(zip(("avg_precision", "avg_recall", "avg_f1"), averages, strict=True))
        elif name.endswith(" accuracy"):
            from fractions import Fraction

            key, (right, _, total, _) = name.lower().replace(" ", "_"), value.split()
            info[key] = Fraction(int(right), int(total))
            info[f"{key}_float"] = float(info[key])
