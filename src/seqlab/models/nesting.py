"""Models inside a model: an ensemble's members, and those whose labels are read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from seqlab.errors import ModelError
from seqlab.models.file import Model

MAX_DEPTH = 8
MAX_INNER_MODELS = 1000


def members(model: Model) -> list[Model]:
    return _inner(model, model.settings["features"]["members"], "member")


def stacked_models(model: Model) -> list[Model]:
    return _inner(model, model.settings["features"].get("models", []), "model")


def _inner(model: Model, listed: Sequence[dict[str, Any]], prefix: str) -> list[Model]:
    check_nesting(listed)
    return [Model(settings, model.component(f"{prefix}{number}")) for number, settings in enumerate(listed, 1)]


def check_nesting(inner: Sequence[dict[str, Any]]) -> None:
    """Raises ModelError if no model may hold the models that have these settings."""
    count = 0
    for _ in range(MAX_DEPTH):
        if (count := count + len(inner)) > MAX_INNER_MODELS:
            raise ModelError(f"a model may hold at most {MAX_INNER_MODELS:,} others")
        inner = [deeper for one in inner for name in ("members", "models") for deeper in one["features"].get(name, [])]
    if inner:
        raise ModelError(f"models may lie inside each other at most {MAX_DEPTH} deep")
