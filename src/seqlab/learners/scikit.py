"""What scikit-learn asks of an estimator beyond its parameters. None of it imports scikit-learn until it is used."""

from __future__ import annotations

import importlib
import inspect
from typing import Any, TypeVar

import numpy as np

Self = TypeVar("Self", bound="ScikitHooks")
_ROUTED = ("fit", "predict", "predict_proba", "score")


class Predictions(list[list[Any]]):
    """Each sequence's labels. It is a plain list, except that NumPy can join several whatever their sequences' lengths.

    `cross_val_predict` needs that.
    """

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        is_joining = function is np.concatenate and len(args) == 1 and kwargs in ({}, {"axis": 0})
        if is_joining and all(isinstance(part, Predictions) for part in args[0]):
            return np.fromiter((labels for part in args[0] for labels in part), object)
        return function(*_plain(args), **{name: _plain(value) for name, value in kwargs.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, Predictions):
        return list(value)
    return type(value)(map(_plain, value)) if type(value) in (list, tuple) else value


class ScikitHooks:
    """Tags and metadata routing. See docs/extending.md."""

    _metadata_request: Any  # `clone` copies the attribute of this name

    def __sklearn_tags__(self) -> Any:
        """A classifier, to scikit-learn, has one label for each row, so this is none."""
        utils = importlib.import_module("sklearn.utils")
        return utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=True))

    def get_metadata_routing(self) -> Any:
        """scikit-learn's record of which keyword arguments a `Pipeline` or a search should pass on."""
        routing = importlib.import_module("sklearn.utils.metadata_routing")
        if hasattr(self, "_metadata_request"):
            return routing.get_routing_for_object(self._metadata_request)
        request = routing.MetadataRequest(owner=type(self).__name__)
        for method in _ROUTED:
            for name, parameter in inspect.signature(getattr(self, method)).parameters.items():
                if parameter.kind is parameter.KEYWORD_ONLY:
                    getattr(request, method).add_request(param=name, alias=None)
        return request

    def set_fit_request(self: Self, **requests: bool | str | None) -> Self:
        """Asks scikit-learn's metadata routing for arguments of `fit`, as in `set_fit_request(sample_weight=True)`."""
        return self._request("fit", requests)

    def set_predict_request(self: Self, **requests: bool | str | None) -> Self:
        """The same for `predict`."""
        return self._request("predict", requests)

    def set_predict_proba_request(self: Self, **requests: bool | str | None) -> Self:
        """The same for `predict_proba`."""
        return self._request("predict_proba", requests)

    def set_score_request(self: Self, **requests: bool | str | None) -> Self:
        """The same for `score`."""
        return self._request("score", requests)

    def _request(self: Self, method: str, requests: dict[str, bool | str | None]) -> Self:
        request = self.get_metadata_routing()
        of_method = getattr(request, method)
        for name, alias in requests.items():
            if name not in of_method.requests:
                raise TypeError(f"{method} takes no {name!r}; it takes {', '.join(of_method.requests)}")
            of_method.add_request(param=name, alias=alias)
        self._metadata_request = request
        return self
