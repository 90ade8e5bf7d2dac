"""What all linear learners share: the interface for the caller's own features."""

from __future__ import annotations

import abc
import contextlib
import copy
import importlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqlab._core import estimator as _estimator
from seqlab._core import features as _features
from seqlab.base.batching import checked_threads
from seqlab.base.paths import StrPath
from seqlab.chain.lattices import Labelling, Lattices, Pinned, RuledOut
from seqlab.errors import DataError, ModelError
from seqlab.learners.gold import Gold
from seqlab.learners.parameters import Parameters
from seqlab.learners.task import Task
from seqlab.learners.weights import checked_weights
from seqlab.models import linear
from seqlab.models.file import Arrays, Model, ModelSource, opening
from seqlab.models.fitted import Fitted, Label, model_of, predictor_for
from seqlab.models.labels import GIVEN, LabelSet
from seqlab.models.names import Names

Self = TypeVar("Self", bound="Estimator")
Sequences = Iterable[Any]
"""Each is a list of dicts, a list of lists of names, or a dense or sparse matrix of [token, feature]."""
Labels = Iterable[Iterable[Label | None]]


class NotFittedError(ModelError, AttributeError):
    """An AttributeError too, so that `hasattr(estimator, "classes_")` is False before `fit`."""


class Estimator(Parameters, abc.ABC):
    """What the linear learners share. See docs/estimators.md.

    Each is a `learner` for `seqlab.train`, or is fitted to features of your own. `fit` raises ValueError for a setting
    that is wrong, and any method raises DataError, with the sequence and the token, for input that it cannot use.
    Before `fit`, the others raise ModelError.

    >>> X, y = [[["word=take"], ["word=aspirin"]]], [["O", "B-DRUG"]]
    >>> seqlab.CRF(c2=0.1).fit(X, y).predict(X)
    [['O', 'B-DRUG']]
    """

    objective_: float
    """The objective's value when training ended."""
    converged_: bool
    """Whether training met its rule for stopping."""
    history_: list[dict[str, Any]]
    """A record of each iteration."""

    _model: Fitted | None = None
    _bare_defaults: tuple[tuple[str, Any], ...] = ()
    """The settings that a learner which is asked for by name gets with the built-in features alone."""

    @abc.abstractmethod
    def _check(self) -> None:
        """Raises ValueError if a setting is out of range."""

    @abc.abstractmethod
    def _settings(self) -> dict[str, Any]:
        """For the model file: the name of the "learner", and the constructor's arguments."""

    @abc.abstractmethod
    def _solve(self, task: Task, *, threads: int, seed: int, progress: bool) -> Arrays:
        """Learns the weights, and sets `objective_`, `converged_` and `history_`."""

    def _chosen(self) -> dict[str, Any]:
        """For the model file: the settings that `_solve` has settled from the data."""
        return {}

    def _stand_in(self, task: Task) -> Estimator:
        """A learner whose models make the mistakes of the one that `_solve` last gave, though they may be rougher."""
        return copy.copy(self)

    def fit(
        self: Self,
        X: Sequences,
        y: Labels,
        *,
        sample_weight: ArrayLike | None = None,
        dev: tuple[Sequences, Labels] | None = None,
        start: Estimator | None = None,
        threads: int = 1,
        seed: int = 0,
        progress: bool = False,
    ) -> Self:
        """Learns from the sequences `X` and their labels `y`, reading each once. A label of None is unknown.

        sample_weight: how much each sequence counts.
        dev: held-out `(X, y)`. Training stops when its accuracy stops rising, and keeps the best weights.
        start: a fitted estimator to train further, with any new labels and features. It is left as it is.
        """
        self._check()
        checked_threads(threads)
        if start is not None and not isinstance(start, Estimator):
            raise TypeError(f"start must be a fitted estimator, not {type(start).__name__}")
        earlier = None if start is None else start._fitted
        training = self._settings()

        gold = Gold(y, earlier.labels if earlier else ())
        # Zeros matter only where seen pairs alone get weights: CRFsuite counts a value of 0 as seen.
        keep_zeros = training.get("all_pairs") is False
        dataset, sizes, width, name_arrays = _estimator.read_dataset(_checked(X), keep_zeros)
        gold.check_sizes(sizes)
        if not dataset.num_tokens or not gold.labels:
            raise DataError("there is nothing to train on: the data has no token with a label")
        labels, names = gold.labels, Names(*name_arrays)
        task = Task(dataset, LabelSet(map(str, labels), GIVEN), gold.codes)
        if sample_weight is not None:
            weights = checked_weights(sample_weight, sizes, "sequence")
            task = task._replace(sentence_weights=weights[np.asarray(sizes) > 0].astype(np.float32))

        base = None
        if earlier:
            base = linear.relabelled(earlier.arrays, earlier.labels, labels)
            names, width = earlier.names.joined(names), earlier.width if width is None else width
            task = task._replace(earlier=_features.Weights(len(labels), base))

        def whole(learned: Arrays) -> Arrays:
            return learned if base is None else linear.added(base, learned, len(labels))

        if dev is not None:
            accuracy = _dev_accuracy(dev, labels, width, threads)
            task = task._replace(dev_score=lambda learned: accuracy(whole(learned)))
        arrays = whole(self._solve(task, threads=threads, seed=seed, progress=progress))
        # Through JSON, which makes strings of a dict's keys: the file's checksum depends on their order.
        record = {
            "training": json.loads(json.dumps({**training, "seed": int(seed)})),
            "outcome": {"objective": float(self.objective_), "converged": bool(self.converged_)},
            "chosen": self._chosen(),
        }
        self._model = Fitted(model_of(arrays, labels, names, width, record))
        return self

    def predict(
        self,
        X: Sequences,
        *,
        pinned: Iterable[Pinned | None] | None = None,
        ruled_out: Iterable[RuledOut | None] | None = None,
        threads: int = 1,
    ) -> list[list[Any]]:
        """The best labels of each sequence.

        pinned: for each sequence, `{position: the label that it must take}` or None.
        ruled_out: for each sequence, `{position: labels that it may not take}` or None.
        """
        if pinned is None and ruled_out is None:
            return self._fitted.predictor.predict(_checked(X), checked_threads(threads))
        return self._lattices(X, pinned, ruled_out, threads).best()

    def predict_marginals(
        self,
        X: Sequences,
        *,
        pinned: Iterable[Pinned | None] | None = None,
        ruled_out: Iterable[RuledOut | None] | None = None,
        threads: int = 1,
    ) -> list[list[dict[Any, float]]]:
        """For each token of each sequence, `{label: probability}`."""
        labels = self._fitted.labels
        return [
            [dict(zip(labels, row, strict=True)) for row in rows.tolist()]
            for rows in self.predict_proba(X, pinned=pinned, ruled_out=ruled_out, threads=threads)
        ]

    def predict_proba(
        self,
        X: Sequences,
        *,
        pinned: Iterable[Pinned | None] | None = None,
        ruled_out: Iterable[RuledOut | None] | None = None,
        threads: int = 1,
    ) -> list[NDArray[np.float32]]:
        """The same as an array of [token, label] for each sequence, in the order of `classes_`."""
        return self._lattices(X, pinned, ruled_out, threads).marginals()

    def predict_n_best(
        self,
        X: Sequences,
        count: int,
        *,
        pinned: Iterable[Pinned | None] | None = None,
        ruled_out: Iterable[RuledOut | None] | None = None,
        threads: int = 1,
    ) -> list[list[Labelling]]:
        """For each sequence, its `count` best labellings, best first; fewer if no more are possible."""
        return self._lattices(X, pinned, ruled_out, threads).n_best(count)

    def emissions(self, X: Sequences, *, threads: int = 1) -> list[NDArray[np.float32]]:
        """Each sequence's scores, [token, label]. `seqlab.chain` takes them with `transitions_`."""
        return self._fitted.predictor.emissions(_checked(X), checked_threads(threads))

    def score(self, X: Sequences, y: Labels, *, threads: int = 1) -> float:
        """The share of tokens whose label is predicted. Those labelled None do not count."""
        return Gold(y, self._fitted.labels).accuracy(self.predict(X, threads=threads))

    @property
    def classes_(self) -> list[Any]:
        """The labels, in the order in which training met them."""
        return list(self._fitted.labels)

    @property
    def feature_names_(self) -> tuple[str, ...]:
        """The features that have weights, sorted."""
        return self._fitted.feature_names

    def weights(self, features: Iterable[str] | None = None) -> NDArray[np.float32]:
        """[feature, label] for these features, by default `feature_names_`. An unknown one has zeros."""
        fitted = self._fitted
        return linear.named_rows(
            fitted.arrays, fitted.feature_names if features is None else features, len(fitted.labels)
        )

    @property
    def transitions_(self) -> NDArray[np.float32]:
        """The learned scores [from, to] of `classes_`."""
        return self._fitted.transitions.copy()

    @property
    def state_features_(self) -> dict[tuple[str, Any], float]:
        """`{(feature, label): weight}` for the weights that are not 0."""
        return self._fitted.state_features

    @property
    def transition_features_(self) -> dict[tuple[Any, Any], float]:
        """`{(from, to): weight}` for the weights that are not 0."""
        return self._fitted.transition_features

    def save(self, path: StrPath) -> None:
        """Writes the model file, which holds the features' names. If that fails, `path` is left as it was."""
        self._fitted.model.save(path)

    def to_bytes(self) -> bytes:
        """The content of the model file, which `load` also takes."""
        return self._fitted.model.to_bytes()

    @classmethod
    def load(cls: type[Self], source: ModelSource) -> Self:
        """Opens the model at a path or in bytes. Raises ModelError if it is damaged or of another class."""
        with opening(source) as model:
            return cls._from_model(model)

    @classmethod
    def _from_model(cls: type[Self], model: Model) -> Self:
        fitted = Fitted(model)
        training, outcome = model.settings["training"], model.settings["outcome"]
        estimator = cls(**{name: training[name] for name in cls._defaults() if name in training})
        if estimator._settings()["learner"] != training["learner"]:
            raise ModelError(f"this model is not a {cls.__name__}; open it with seqlab.load")
        estimator._model = fitted
        estimator.objective_ = math.nan if outcome["objective"] is None else float(outcome["objective"])
        estimator.converged_ = bool(outcome["converged"])
        estimator.history_ = []
        for name in model.settings["chosen"].keys() & cls._defaults():
            setattr(estimator, f"{name}_", model.settings["chosen"][name])
        return estimator

    @property
    def _fitted(self) -> Fitted:
        if self._model is None:
            raise NotFittedError(f"this {type(self).__name__} has not been fitted; call fit or load first")
        return self._model

    def _lattices(
        self,
        X: Sequences,
        pinned: Iterable[Pinned | None] | None,
        ruled_out: Iterable[RuledOut | None] | None,
        threads: int,
    ) -> Lattices:
        fitted = self._fitted
        emissions = self.emissions(X, threads=threads)
        return Lattices(fitted.labels, emissions, fitted.transitions, pinned, ruled_out, threads)

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this. A classifier, to it, has one label for each row, so this is none."""
        utils = importlib.import_module("sklearn.utils")
        return utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=True))


def _checked(X: Sequences) -> Sequences:
    # Its rows are matrices too, and would pass for sequences of one token.
    if hasattr(X, "tocsr"):
        raise DataError("X must be a list with a matrix for each sequence, not one sparse matrix")
    if not isinstance(X, Iterable):
        raise DataError(f"X must be a list of sequences, not {type(X).__name__}")
    return X


def _dev_accuracy(
    dev: tuple[Sequences, Labels], labels: Sequence[Label], width: int | None, threads: int
) -> Callable[[Arrays], float]:
    if not isinstance(dev, tuple | list) or len(dev) != 2:
        raise DataError("dev must be a pair, (X, y)")
    with _in_dev():
        sequences = [list(given) if isinstance(given, Iterator) else given for given in _checked(dev[0])]
        gold = Gold(dev[1], labels)

    def accuracy(arrays: Arrays) -> float:
        with _in_dev():
            return gold.accuracy(predictor_for(arrays, labels, width).predict(sequences, threads))

    return accuracy


@contextlib.contextmanager
def _in_dev() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"dev: {error}") from None
