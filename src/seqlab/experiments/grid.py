"""From a grid of settings to the learner and the recipe of each of its points."""

from __future__ import annotations

import copy
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from seqlab.errors import DataError
from seqlab.experiments.feature_sets import FeatureSets
from seqlab.features import Features
from seqlab.learners.base import Learner
from seqlab.schemes import scheme_named
from seqlab.template import Template
from seqlab.training import learner_class, recipe_of
from seqlab.training_set.recipe import Recipe

MAX_POINTS = 10_000
_TRAINING = ("scheme", "preset")
_SHAPING = ("learner", "features", "clusters", *_TRAINING)

Grid = Mapping[str, Any]
Settings = dict[str, Any]


class Range:
    """`count` values from `low` to `high`, each the same multiple of the last. With `whole`, they are rounded."""

    def __init__(self, low: float, high: float, count: int = 5, *, whole: bool = False) -> None:
        if not 0 < low < high < math.inf or not 2 <= count <= MAX_POINTS:
            raise DataError(f"a range must rise from above 0, and have from 2 to {MAX_POINTS:,} values")
        values = (low * (high / low) ** (step / (count - 1)) for step in range(count))
        self._values = list(dict.fromkeys(round(value) if whole else float(f"{value:.3g}") for value in values))

    def __iter__(self) -> Iterator[float]:
        return iter(self._values)


class Point(NamedTuple):
    settings: Settings
    """The values that the grid gives this point, without the settings of other learners."""
    learner: Learner
    recipe: Recipe


def points(grid: Grid, options: dict[str, Any], feature_sets: FeatureSets) -> list[Point]:
    """The grid's points, which share these arguments of `train`. Raises ValueError for any setting that is wrong."""
    axes = {name: _values(name, given) for name, given in grid.items()}
    if (size := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise DataError(f"the grid has {size:,} points, past the limit of {MAX_POINTS:,}")
    found: dict[tuple[int, ...], Point] = {}
    for places in itertools.product(*(range(len(values)) for values in axes.values())):
        point = _point({name: axes[name][at] for name, at in zip(axes, places, strict=True)}, options, feature_sets)
        key = tuple(at if name in point.settings else -1 for name, at in zip(axes, places, strict=True))
        found.setdefault(key, point)
    for name in axes.keys() - {name for point in found.values() for name in point.settings}:
        learners = {name for point in found.values() for name in point.learner.get_params()}
        known = dict.fromkeys([*_SHAPING, *sorted(learners), *Features._fields])
        advice = f"name the learner that has it, or choose from {', '.join(known)}"
        raise DataError(f"the grid's {name!r} applies to none of its models; {advice}")
    return list(found.values())


def _values(name: str, given: Any) -> list[Any]:
    is_one = isinstance(given, str | Features | Mapping) or not isinstance(given, Iterable)
    if not (values := [given] if is_one else list(given)):
        raise DataError(f"the grid gives {name!r} no values")
    return [value.item() if hasattr(value, "item") else value for value in values]  # NumPy's numbers are not JSON's


def _point(settings: Settings, shared: dict[str, Any], feature_sets: FeatureSets) -> Point:
    options = shared | {name: settings[name] for name in ("learner", *_TRAINING) if name in settings}
    if options["scheme"] is not None:
        scheme_named(str(options["scheme"]))
    chosen, asked, used = settings.get("features", "all"), options.pop("learner"), set(_SHAPING) - {"clusters"}
    if not isinstance(chosen, str | Features | Template | None):
        raise DataError(f"a feature set must be a name, Features or a Template, not {type(chosen).__name__}")
    if not isinstance(chosen, str):
        options["features"] = chosen
    name, recipe = chosen if isinstance(chosen, str) else "all", recipe_of(**options)
    if isinstance(recipe.features, Template):
        feature_sets.refuse_for_template(name)
    else:
        own = _arguments(Features, {name: value for name, value in settings.items() if name != "clusters"})
        features = (recipe.features or Features())._replace(**own)
        _checked(features._check, own)
        needs = _learner(asked, recipe, settings).needs(recipe._replace(features=features))
        tokenizer = recipe.tokenizer or feature_sets.tokenizer_for(recipe.preset)
        features = feature_sets.named(name, features, settings.get("clusters"), tokenizer, needs)
        recipe = recipe._replace(features=features)
        used |= own.keys() | ({"clusters"} if features.clusters is not None else set())
    learner = _learner(asked, recipe, settings)
    return Point(
        {name: value for name, value in settings.items() if name in used or name in learner.get_params()},
        learner,
        recipe,
    )


def _learner(asked: Any, recipe: Recipe, settings: Settings) -> Learner:
    learner = copy.copy(asked) if isinstance(asked, Learner) else learner_class(asked, recipe).for_recipe(recipe)
    own = _arguments(type(learner), settings)
    _checked(learner.set_params(**own).settings, own)
    if learner.get_params().get("checkpoint") is not None:
        raise DataError("a checkpoint is of one training, so tuning takes none")
    return learner


def _arguments(kind: type, settings: Settings) -> Settings:
    """The settings that a class takes. Any value would pass for a flag, and a fraction for a count until later."""
    own = {}
    for name, parameter in inspect.signature(kind).parameters.items():
        if name not in settings:
            continue
        annotation = getattr(parameter.annotation, "__forward_arg__", parameter.annotation)
        value, wanted = settings[name], str(annotation).split(" | ")
        if wanted[0] in ("bool", "int") and ("None" if value is None else type(value).__name__) not in wanted:
            raise DataError(f"{name} must be {'yes or no' if wanted[0] == 'bool' else 'a whole number'}, not {value!r}")
        own[name] = (value,) if wanted[0].startswith("tuple") and isinstance(value, int) else value
    return own


def _checked(check: Callable[[], object], settings: Settings) -> None:
    try:
        check()
    except TypeError:
        listed = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        raise DataError(f"one of these settings has a value of the wrong kind: {listed}") from None
