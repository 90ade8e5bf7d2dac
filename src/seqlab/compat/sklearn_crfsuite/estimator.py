"""The estimator. Pickles name this module."""

from __future__ import annotations

import dataclasses
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqlab.base.extras import require
from seqlab.base.paths import StrPath
from seqlab.base.progress import progress_bar
from seqlab.compat.pycrfsuite import Tagger, Trainer
from seqlab.compat.pycrfsuite._dumpparser import ParsedDump
from seqlab.compat.pycrfsuite._logparser import TrainLogParser
from seqlab.compat.pycrfsuite.parameters import DEFAULTS
from seqlab.compat.pycrfsuite.sequences import in_sequence
from seqlab.compat.sklearn_crfsuite._fileresource import FileResource
from seqlab.compat.sklearn_crfsuite.metrics import Labels, flat_accuracy_score
from seqlab.compat.sklearn_crfsuite.trainer import LinePerIterationTrainer
from seqlab.errors import DataError
from seqlab.learners.estimator import NotFittedError
from seqlab.learners.gold import Gold

if TYPE_CHECKING:
    BaseEstimator = object
else:
    BaseEstimator = require("sklearn.base", "the drop-in for sklearn-crfsuite", install="scikit-learn").BaseEstimator

# The estimator's name for each of the trainer's parameters.
_PARAMETERS = {name: name.replace(".", "_") for defaults in DEFAULTS.values() for name in defaults} | {
    "feature.minfreq": "min_freq",
    "feature.possible_states": "all_possible_states",
    "feature.possible_transitions": "all_possible_transitions",
    "type": "pa_type",
}
_DEV_GROUP = 1


@dataclasses.dataclass(eq=False, repr=False)
class CRF(BaseEstimator):
    """A CRF estimator. None means the trainer's default. `model_filename` is opened on first use; `fit` replaces it."""

    algorithm: str | None = None
    min_freq: float | None = None
    all_possible_states: bool | None = None
    all_possible_transitions: bool | None = None
    c1: float | None = None
    c2: float | None = None
    max_iterations: int | None = None
    num_memories: int | None = None
    epsilon: float | None = None
    period: int | None = None
    delta: float | None = None
    linesearch: str | None = None
    max_linesearch: int | None = None
    calibration_eta: float | None = None
    calibration_rate: float | None = None
    calibration_samples: int | None = None
    calibration_candidates: int | None = None
    calibration_max_trials: int | None = None
    pa_type: int | None = None
    c: float | None = None
    error_sensitive: bool | None = None
    averaging: bool | None = None
    variance: float | None = None
    gamma: float | None = None
    verbose: bool = False
    model_filename: StrPath | None = None
    keep_tempfiles: bool = False
    trainer_cls: type[Trainer] | None = None

    def __post_init__(self) -> None:
        self.training_log_: TrainLogParser | None = None
        self._use(FileResource(self.model_filename, self.keep_tempfiles))

    def _use(self, modelfile: FileResource) -> None:
        self.modelfile = modelfile
        self._tagger: Tagger | None = None
        self._info_cached: ParsedDump | None = None

    def fit(self, X: Iterable[Any], y: Labels, X_dev: Iterable[Any] | None = None, y_dev: Labels | None = None) -> CRF:
        """Trains afresh. The dev data is scored after each iteration, in `training_log_`, and changes no weight."""
        if (X_dev is None) != (y_dev is None):
            raise DataError("give both X_dev and y_dev, or neither")
        params = {name: getattr(self, own) for name, own in _PARAMETERS.items() if getattr(self, own) is not None}
        trainer = (self.trainer_cls or LinePerIterationTrainer)(
            algorithm=self.algorithm, params=params, verbose=self.verbose
        )
        self._append(trainer, X, y, 0)
        if X_dev is not None and y_dev is not None:
            self._append(trainer, X_dev, y_dev, _DEV_GROUP)
        data = self._train(trainer, -1 if X_dev is None else _DEV_GROUP)
        self.training_log_ = trainer.logparser
        self._use(FileResource(self.model_filename, self.keep_tempfiles, data))
        return self

    def _append(self, trainer: Trainer, X: Iterable[Any], y: Labels, group: int) -> None:
        suffix, missing = "_dev" * (group == _DEV_GROUP), object()
        with progress_bar(f"Reading X{suffix}", unit="sequences", enabled=bool(self.verbose)) as bar:
            for xseq, yseq in bar.counting(itertools.zip_longest(X, y, fillvalue=missing)):
                if xseq is missing or yseq is missing:
                    fewer, more = "Xy" if xseq is missing else "yX"
                    raise DataError(f"{fewer}{suffix} has fewer sequences than {more}{suffix}")
                trainer.append(xseq, yseq, group)  # type: ignore[arg-type]

    def _train(self, trainer: Trainer, holdout: int) -> bytes:
        if self.model_filename is not None:
            return _trained_into(os.fspath(self.model_filename), trainer, holdout)
        if self.trainer_cls is None:
            return trainer._train(holdout, store=True)
        with tempfile.TemporaryDirectory() as folder:  # the caller's class may have a `train` of its own
            return _trained_into(os.path.join(folder, "model.crfsuite"), trainer, holdout)

    def predict(self, X: Iterable[Any]) -> NDArray[np.object_]:
        """Each sequence's labels: an array with two dimensions if all are equally long, or else of lists."""
        return _for_each(self.predict_single, X)

    def predict_single(self, xseq: Any) -> list[str]:
        if xseq is None:  # to the tagger, None would mean the previous sequence
            raise DataError("it must be a list of tokens, not None")
        return self._fitted().tag(xseq)

    def predict_marginals(self, X: Iterable[Any]) -> NDArray[np.object_]:
        """For each token of each sequence, `{label: probability}`, in an array like that of `predict`."""
        return _for_each(self.predict_marginals_single, X)

    def predict_marginals_single(self, xseq: Any) -> list[dict[str, float]]:
        session = self._fitted()._model.session
        session.set(xseq)
        return session.marginals()

    def score(self, X: Iterable[Any], y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """The share of tokens whose label is predicted. With metadata routing, a `Pipeline` needs `sample_weight`."""
        if sample_weight is None:
            return flat_accuracy_score(y, self.predict(X))
        return Gold(y, self._fitted().labels()).accuracy(self.predict(X).tolist(), sample_weight)

    def _fitted(self) -> Tagger:
        if (tagger := self._tagger or self.tagger_) is None:
            raise NotFittedError("this CRF has not been fitted; call fit, or give it a model_filename")
        return tagger

    @property
    def tagger_(self) -> Tagger | None:
        if self._tagger is None and self.__sklearn_is_fitted__():
            tagger, modelfile = Tagger(), self.modelfile
            tagger.open_inmemory(modelfile.data) if modelfile.data is not None else tagger.open(modelfile.name or "")
            self._tagger = tagger
        return self._tagger

    @property
    def _info(self) -> ParsedDump | None:
        if self._info_cached is None and self.tagger_ is not None:
            self._info_cached = self.tagger_.info()
        return self._info_cached

    @property
    def classes_(self) -> list[str] | None:
        return None if self.tagger_ is None else self.tagger_.labels()

    @property
    def size_(self) -> int | None:
        """The size of the model file, in bytes."""
        return None if self._info is None else int(self._info.header["size"])

    @property
    def num_attributes_(self) -> int | None:
        return None if self._info is None else len(self._info.attributes)

    @property
    def attributes_(self) -> list[str] | None:
        """The attributes that have a weight, in the order in which training met them."""
        return None if self._info is None else list(self._info.attributes)

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        """The weights of the state features, as `{(attribute, label): weight}`."""
        return None if self._info is None else self._info.state_features

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        """The weights of the transitions, as `{(from, to): weight}`."""
        return None if self._info is None else self._info.transitions

    def __sklearn_is_fitted__(self) -> bool:
        return self.modelfile.data is not None or not self.modelfile.auto

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_tagger": None, "_info_cached": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restores a pickle. The attributes that an old one lacks get their defaults."""
        CRF.__init__(self)
        vars(self).update(state)


def _trained_into(path: str, trainer: Trainer, holdout: int) -> bytes:
    trainer.train(path, holdout=holdout)
    with open(path, "rb") as stream:
        return stream.read()


def _for_each(function: Callable[[Any], list[Any]], X: Iterable[Any]) -> NDArray[np.object_]:
    results: list[list[Any]] = []
    try:
        results.extend(map(function, X))
    except DataError as error:
        raise in_sequence(len(results), error) from None
    return np.array(results, dtype=object)
