"""Joins taggers into one, whose scores are a weighted mean of theirs."""

from __future__ import annotations

import functools
import json
import logging
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from seqlab.base.paths import StrPath
from seqlab.document import Document, checked_documents
from seqlab.document.groups import weakest_keep_rare
from seqlab.errors import DataError, ModelError
from seqlab.models import linear
from seqlab.models.ensemble import KIND, is_one, own_labels
from seqlab.models.file import Arrays, Model, named
from seqlab.models.labels import GIVEN
from seqlab.tagger import Tagger, as_tagger

MAX_MEMBERS = 32
_FACTORS = (1 / 4, 1 / 2, 2, 4)  # by which the search on a dev set tries each weight
_ROUNDS = 2

_log = logging.getLogger("seqlab")


def ensemble(
    taggers: Iterable[Tagger | StrPath],
    *,
    weights: Iterable[float] | None = None,
    dev: Iterable[Document] | None = None,
    threads: int = 1,
) -> Tagger:
    """One tagger, and one file, made of any CRFs, SSVMs and LSTMs that have the same types and tokeniser.

    weights: how much each counts. Only their ratios matter, and by default they are equal.
    dev: held-out documents, on whose F1 the weights are chosen.

    Raises ValueError unless there are 2 to 32 models that fit together.
    """
    if isinstance(taggers, str):
        raise TypeError("give a list of taggers or of their files")
    members = list(map(as_tagger, taggers))
    if not 2 <= len(members) <= MAX_MEMBERS:
        raise ValueError(f"an ensemble takes from 2 to {MAX_MEMBERS} models, not {len(members)}")
    if weights is not None and dev is not None:
        raise ValueError("give the weights or a dev set to choose them on, not both")
    shares = [1.0] * len(members) if weights is None else list(map(float, weights))
    if len(shares) != len(members) or not all(1e-9 < share < 1e9 for share in shares):
        raise ValueError(f"give a weight from 1e-9 to 1e9 for each of the {len(members)} models")
    leader = max(members, key=lambda member: (len(member.labels), member.scheme != GIVEN))
    for number, member in enumerate(members, 1):
        _check_fit(member, leader, f"model {number}", f"model {members.index(leader) + 1}")
    models = [member._model for member in members]
    if dev is not None:
        shares = _searched(models, leader._model, list(checked_documents(dev)), threads)
    joined = _joined(models, leader._model, shares)
    if kept := joined.settings["training"]["keep_rare"]:
        _log.warning("A member kept rare words (keep_rare=%r), and the ensemble holds them too", kept)
    return Tagger(joined)


def _check_fit(member: Tagger, leader: Tagger, name: str, leaders_name: str) -> None:
    if odd := set(member.types) ^ set(leader.types):
        raise ModelError(f"{name} and {leaders_name} must find the same types, but only one has {min(odd)!r}")
    if member.tokenizer != leader.tokenizer:
        raise ModelError(f"{name} and {leaders_name} split text differently; train them with the same tokeniser")
    if len(member._model.tensors["linear.edge_keys"]):
        raise ModelError(f"{name} has a template whose B lines have macros, which an ensemble cannot take")
    try:
        is_spelled = len(set(own_labels(member._model, leader.labels))) == len(member.labels)
    except KeyError:
        is_spelled = False
    if not is_spelled:
        raise ModelError(f"{name} and {leaders_name} have labels that do not match; train both with --scheme")


def _searched(models: Sequence[Model], leader: Model, dev: list[Document], threads: int) -> list[float]:
    """A coarse search, a weight at a time: a dev set is too small to tell finer steps apart."""
    from seqlab.scoring import evaluate

    if not any(document.spans for document in dev):
        raise DataError("the dev set has no spans to score")

    @functools.cache
    def score(shares: tuple[float, ...]) -> float:
        return evaluate(dev, Tagger(_joined(models, leader, shares)).annotate(dev, threads=threads)).f1

    best = (1.0,) * len(models)
    for at in list(range(len(models))) * _ROUNDS:
        tried = ((*best[:at], best[at] * factor, *best[at + 1 :]) for factor in _FACTORS)
        best = max([best, *(tuple(share / max(shares) for share in shares) for shares in tried)], key=score)
    listed = ", ".join(f"{share / sum(best):.2f}" for share in best)
    _log.info("Chose the weights %s, which scored %.4f on the dev set", listed, score(best))
    return list(best)


def _joined(models: Sequence[Model], leader: Model, weights: Sequence[float]) -> Model:
    """`leader` gives the labels."""
    shares = [weight / math.fsum(weights) for weight in weights]
    trainings = [model.settings["training"] for model in models]
    settings: dict[str, Any] = {name: leader.settings[name] for name in ("kind", "labels", "scheme", "tokenizer")}
    settings["training"] = {
        "learner": KIND,
        "members": [training["learner"] for training in trainings],
        "weights": shares,
        "keep_rare": weakest_keep_rare(training["keep_rare"] for training in trainings),
    }
    unbroken = {"tokenizer.unbroken": np.unique(np.concatenate([m.tensors["tokenizer.unbroken"] for m in models]))}

    parts = _summed_where_alike(models, shares)
    if len(parts) == 1:
        return Model(settings | {"features": parts[0][0].settings["features"]}, parts[0][0].tensors | unbroken)
    described = [model.settings["features"] for model, _ in parts]
    settings["features"] = {
        "kind": KIND,
        "members": [model.settings for model, _ in parts],
        "weights": [min(share, 1) for _, share in parts],
        "columns": max(features["columns"] for features in described),
        "needs_columns": any(features.get("needs_columns") and features["columns"] for features in described),
    }
    own = linear.empty(len(settings["labels"]))
    tensors: Arrays = dict(unbroken)
    for number, (model, share) in enumerate(parts, 1):
        labels = own_labels(model, settings["labels"])
        transitions = model.tensors["linear.transitions"].reshape(len(model.settings["labels"]), -1)
        own["transitions"] += np.float32(share) * transitions[np.ix_(labels, labels)].ravel()
        tensors |= named(f"member{number}", model.tensors)
    return Model(settings, tensors | named("linear", own))


def _summed_where_alike(models: Sequence[Model], shares: Sequence[float]) -> list[tuple[Model, float]]:
    """Linear models with the same features and labels become one, so that they cost no more than one to run."""
    parts: list[tuple[Model, float]] = []
    for model, share in zip(models, shares, strict=True):
        at = next((at for at, (other, _) in enumerate(parts) if _are_alike(model, other)), None)
        if at is None:
            parts.append((model, share))
            continue
        other, earlier = parts[at]
        total = earlier + share
        halves = (linear.scaled(m.component("linear"), s / total) for m, s in ((other, earlier), (model, share)))
        summed = linear.added(next(halves), next(halves), len(model.settings["labels"]))
        parts[at] = Model(other.settings, other.tensors | named("linear", summed)), total
    return parts


def _are_alike(a: Model, b: Model) -> bool:
    # Document context follows a model's own first decoding, so such scores are not linear in the weights.
    if any("network" in m.settings or is_one(m) or m.settings["features"].get("context") for m in (a, b)):
        return False
    tables = [name for name in a.tensors if not name.startswith(("linear.", "tokenizer."))]
    return all(_as_saved(a, name) == _as_saved(b, name) for name in ("labels", "scheme", "features")) and all(
        np.array_equal(a.tensors[name], b.tensors.get(name, ())) for name in tables
    )


def _as_saved(model: Model, setting: str) -> str:
    """A model that was loaded has lists where a new one has tuples."""
    return json.dumps(model.settings[setting], sort_keys=True)
