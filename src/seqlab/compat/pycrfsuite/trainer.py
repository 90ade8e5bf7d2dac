"""Collects sequences and parameters, and trains on the engine."""

from __future__ import annotations

import errno
import operator
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from seqlab.compat.pycrfsuite.parameters import ALGORITHMS, DEFAULTS, HELP, WITHOUT_EFFECT, converted
from seqlab.compat.pycrfsuite.sequences import CollectedSequences

if TYPE_CHECKING:
    from seqlab.base.paths import StrPath
    from seqlab.compat.pycrfsuite._logparser import TrainLogParser


class CRFSuiteError(Exception):
    """An exception that exists only for programs that catch it. seqlab raises ValueError and OSError."""


class BaseTrainer:
    """A trainer that at most prints its log. Override `message` to read it."""

    verbose: bool
    _examples: CollectedSequences
    _algorithm: str
    _params: dict[str, Any]

    def __new__(cls, *_: Any, **__: Any) -> Any:
        """Sets up the trainer's state, because in python-crfsuite a subclass need not call `__init__`."""
        trainer = super().__new__(cls)
        trainer.verbose, trainer._examples = False, CollectedSequences()
        BaseTrainer.select(trainer, "lbfgs")
        return trainer

    def __init__(
        self, algorithm: str | None = None, params: Mapping[str, Any] | None = None, verbose: bool = True
    ) -> None:
        if algorithm is not None:
            self.select(algorithm)
        if params is not None:
            self.set_params(params)
        self.verbose = verbose

    def append(self, xseq: Any, yseq: Iterable[str | bytes], group: int = 0) -> None:
        """Adds a sequence and its labels. `train` can hold a group out."""
        examples = self._examples
        with examples.lock:
            examples.append(xseq, yseq, group)

    def clear(self) -> None:
        """Forgets the sequences."""
        self._examples = CollectedSequences()

    def select(self, algorithm: str, type: str = "crf1d") -> None:
        """Chooses the algorithm, which is lbfgs, l2sgd, ap, pa or arow, and resets the parameters."""
        name = ALGORITHMS.get(algorithm.lower())
        if name is None or type != "crf1d":
            raise ValueError(
                f"Bad arguments: algorithm={algorithm!r}, type={type!r}; "
                f"the type is crf1d, and the algorithm one of {', '.join(DEFAULTS)}"
            )
        self._algorithm, self._params = name, dict(DEFAULTS[name])

    def params(self) -> list[str]:
        return list(self._params)

    def get_params(self) -> dict[str, Any]:
        return dict(self._params)

    def set_params(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            self.set(name, value)

    def get(self, name: str) -> Any:
        if name not in self._params:
            raise ValueError(f"Parameter not found: {name}; {self._algorithm} has {', '.join(self._params)}")
        return self._params[name]

    def set(self, name: str, value: Any) -> None:
        self._params[name] = converted(name, value, BaseTrainer.get(self, name))

    def help(self, name: str) -> str:
        BaseTrainer.get(self, name)
        return HELP.get(name, WITHOUT_EFFECT)

    def train(self, model: StrPath | bytes, holdout: int = -1) -> None:
        """Writes the model in CRFsuite's format, unless `model` is "". The group `holdout` is scored, not learned."""
        from seqlab.base.file_writing import replacing

        path = os.fsdecode(model)
        if path and not os.path.isdir(os.path.dirname(path) or "."):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        file = self._train(holdout, store=bool(path))
        if path:
            with replacing(path) as stream:
                stream.write(file)

    def _train(self, holdout: int, *, store: bool) -> bytes:
        from seqlab.compat.pycrfsuite.training import train

        params, holdout = dict(self._params), operator.index(holdout)
        return train(self._examples, self._algorithm, params, holdout, self.message, store=store)

    def message(self, message: str) -> None:
        """Receives each line of the training log, and prints it if `verbose`."""
        if self.verbose:
            print(message, end="")


class Trainer(BaseTrainer):
    """A trainer that fills `logparser`, and if `verbose` calls the `on_` hooks, which print the log."""

    logparser: TrainLogParser = None  # type: ignore[assignment]

    def _train(self, holdout: int, *, store: bool) -> bytes:
        from seqlab.compat.pycrfsuite._logparser import TrainLogParser

        self.logparser = TrainLogParser()
        return super()._train(holdout, store=store)

    def message(self, message: str) -> None:
        parser = self.logparser
        event = parser.feed(message)
        if event is not None and self.verbose:
            details = {"featgen_progress": [parser.featgen_percent], "iteration": [parser.last_iteration]}
            getattr(self, f"on_{event}")(parser.last_log, *details.get(event, ()))  # type: ignore[misc]

    def on_start(self, log: str) -> None:
        print(log, end="")

    def on_featgen_progress(self, log: str, percent: int) -> None:
        print(log, end="")

    def on_iteration(self, log: str, info: dict[str, Any]) -> None:
        print(log, end="")

    on_featgen_end = on_prepared = on_prepare_error = on_optimization_end = on_end = on_start
