"""The linear learners' interface for the caller's own features, which follows scikit-learn's."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqlab._core import estimator as _estimator
from seqlab.base.batching import checked_threads
from seqlab.base.paths import StrPath
from seqlab.chain.lattices import Labelling, Lattices, Pinned, RuledOut
from seqlab.errors import DataError, ModelError
from seqlab.learners.base import LEARNERS
from seqlab.learners.gold import Gold
from seqlab.learners.linear_learner import LinearLearner
from seqlab.learners.linear_problem import LinearProblem, SolverOptions
from seqlab.learners.scikit import Predictions, ScikitHooks
from seqlab.models import file, linear
from seqlab.models.component import Arrays, Tree
from seqlab.models.fitted import EstimatorModel, Label, predictor_for
from seqlab.models.labels import GIVEN, LabelSet
from seqlab.models.names import Names
from seqlab.models.opening import ModelSource, opening
from seqlab.training_set.recipe import RunOptions, checked_weights

Self = TypeVar("Self", bound="Estimator")
Sequences = Iterable[Any]
"""Each sequence is a list of dicts, a list of lists of names, or a dense or sparse matrix of [token, feature]."""
Labels = Iterable[Iterable[Label | None]]


class NotFittedError(ModelError, AttributeError):
    """An AttributeError too, so that `hasattr(estimator, "classes_")` is False before `fit`."""


class Estimator(LinearLearner, ScikitHooks):
    """What the linear learners share. See docs/estimators.md.

    Each is a `learner` for `seqlab.train`, or is fitted to features of your own. `fit` raises ValueError for a setting
    that is wrong, and any method raises DataError, with the sequence and the token, for input that it cannot use.
    Before `fit`, the others raise ModelError.

    >>> X, y = [[["word=take"], ["word=aspirin"]]], [["O", "B-DRUG"]]
    >>> seqlab.CRF(c2=0.1).fit(X, y).predict(X)
    [['O', 'B-DRUG']]
    """

    _model: EstimatorModel | None = None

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
        training, run = self.settings(), RunOptions(checked_threads(threads), seed, progress)
        if start is not None and not isinstance(start, Estimator):
            raise TypeError(f"start must be a fitted estimator, not {type(start).__name__}")
        base = None if start is None else start._fitted

        gold = Gold(y, base.labels if base else ())
        # Zeros matter only where seen pairs alone get weights: CRFsuite counts a value of 0 as seen.
        dataset, sizes, width, name_arrays = _estimator.read_dataset(_checked(X), training["all_pairs"] is False)
        gold.check_sizes(sizes)
        if not dataset.num_tokens or not gold.labels:
            raise DataError("there is nothing to train on: the data has no token with a label")
        labels, names = gold.labels, Names(*name_arrays)
        problem = LinearProblem(dataset, LabelSet(map(str, labels), GIVEN), gold.targets)
        problem = problem._replace(name_of=lambda _, key: names.of(np.array([key], np.uint64)).strings()[0])
        options = SolverOptions()
        if sample_weight is not None:
            weights = checked_weights(sample_weight, sizes, "sequence")
            problem = problem._replace(sentence_weights=weights[np.asarray(sizes) > 0].astype(np.float32))
        if base:
            names, width = base.named_keys.joined(names), base.width if width is None else width
            problem = problem._replace(base=linear.relabelled(base.weights, base.labels, labels))
        if dev is not None:
            accuracy = _dev_accuracy(dev, labels, width, threads)
            options = SolverOptions(dev_score=lambda learned: accuracy(problem.with_base(learned)))
        self._model = EstimatorModel.of(
            labels,
            problem.with_base(self.solve(problem, options, run)),
            names,
            training=training | {"seed": int(seed)},
            width=width,
            objective=float(self.objective_),
            converged=bool(self.converged_),
            chosen=self.chosen(),
        )
        self._log_stop()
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
            return Predictions(self._fitted.predictor.predict(_checked(X), checked_threads(threads)))
        return Predictions(self._lattices(X, pinned, ruled_out, threads).best())

    def predict_marginals(
        self,
        X: Sequences,
        *,
        pinned: Iterable[Pinned | None] | None = None,
        ruled_out: Iterable[RuledOut | None] | None = None,
        threads: int = 1,
    ) -> list[list[dict[Any, float]]]:
        """The marginals of each token of each sequence, as `{label: probability}`."""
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
        """The marginals as an array of [token, label] for each sequence, in the order of `classes_`."""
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

    def score(self, X: Sequences, y: Labels, *, sample_weight: ArrayLike | None = None, threads: int = 1) -> float:
        """The share of tokens whose label is predicted. Those labelled None do not count.

        sample_weight: how much the tokens of each sequence count.
        """
        return Gold(y, self._fitted.labels).accuracy(self.predict(X, threads=threads), sample_weight)

    @property
    def classes_(self) -> list[Any]:
        """The labels, in the order in which training met them."""
        return list(self._fitted.labels)

    @property
    def feature_names_(self) -> tuple[str, ...]:
        """The features that have weights, sorted."""
        return self._fitted.feature_names

    def weights(self, features: Iterable[str] | None = None) -> NDArray[np.float32]:
        """The weights [feature, label] of these features, by default `feature_names_`. An unknown one has zeros."""
        fitted = self._fitted
        return linear.named_rows(
            fitted.weights, fitted.feature_names if features is None else features, len(fitted.labels)
        )

    @property
    def transitions_(self) -> NDArray[np.float32]:
        """The learned scores [from, to] of `classes_`."""
        return self._fitted.transitions.copy()

    @property
    def state_features_(self) -> dict[tuple[str, Any], float]:
        """The features' weights that are not 0, as `{(feature, label): weight}`."""
        return self._fitted.state_features

    @property
    def transition_features_(self) -> dict[tuple[Any, Any], float]:
        """The transitions' weights that are not 0, as `{(from, to): weight}`."""
        return self._fitted.transition_features

    def save(self, path: StrPath) -> None:
        """Writes the model file, which holds the features' names. If that fails, `path` is left as it was."""
        file.save(self._fitted.to_tree(), path)

    def to_bytes(self) -> bytes:
        """The content of the model file, which `load` also takes."""
        return file.to_bytes(self._fitted.to_tree())

    @classmethod
    def load(cls: type[Self], source: ModelSource) -> Self:
        """Opens the model at a path or in bytes. Raises ModelError if it is damaged or of another class."""
        with opening(source, "estimator") as tree:
            return cls.from_tree(tree)

    @classmethod
    def from_tree(cls: type[Self], tree: Tree) -> Self:
        """The estimator of a model file. Called on `Estimator` itself, it gives one of whichever class saved it."""
        model = EstimatorModel.from_tree(tree)
        saver = LEARNERS.get(str(model.training.get("learner")))
        if saver is None or not issubclass(saver, Estimator):
            raise ModelError("the model comes from a learner that this seqlab lacks; upgrade seqlab")
        if not issubclass(saver, cls) and cls.kind != saver.kind:
            raise ModelError(f"this model is not a {cls.__name__}; open it with seqlab.load")
        chosen_class: Any = saver if issubclass(saver, cls) else cls
        estimator: Self = chosen_class(
            **{name: model.training[name] for name in chosen_class._defaults() if name in model.training}
        )
        try:
            estimator.settings()
        except (TypeError, OverflowError):
            raise ValueError("its learner's settings are not valid") from None
        estimator._model, estimator.converged_, estimator.history_ = model, model.converged, []
        estimator.stop_reason_, estimator.gap_ = "converged" if model.converged else "unknown", math.nan
        estimator.objective_ = math.nan if model.objective is None else model.objective
        for name in model.chosen.keys() & estimator.options():
            setattr(estimator, f"{name}_", model.chosen[name])
        return estimator

    @property
    def _fitted(self) -> EstimatorModel:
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
