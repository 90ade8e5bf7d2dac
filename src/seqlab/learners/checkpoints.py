"""The state of an unfinished training. It is kept in the model file's format, so loading it runs no code."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab.base.paths import StrPath
from seqlab.base.printing import printable
from seqlab.errors import ModelError
from seqlab.models.file import Arrays, Model, opening


def digest(settings: object, arrays: Iterable[NDArray[Any]]) -> str:
    state = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for array in arrays:
        state.update(np.ascontiguousarray(array).ravel().data)
    return state.hexdigest()


class Checkpoint:
    """With no path it keeps nothing. `saved` is what was in the file, if there was one."""

    def __init__(self, path: StrPath | None) -> None:
        self.path = path
        self._digests: dict[str, str] = {}
        self.saved: Model | None = None
        if path is not None and os.path.exists(path):
            with opening(path, checkpoint=True) as model:
                self.saved = model

    @property
    def name(self) -> str:
        return printable(os.fsdecode(self.path or ""))

    def expect(self, part: str, settings: object, arrays: Iterable[NDArray[Any]]) -> None:
        """Refuses a checkpoint in which this part of the run is another, or drops it if it holds no epoch."""
        if self.path is None:
            return
        expected = self._digests[part] = digest(settings, arrays)
        if self.saved is None or self.saved.settings["digests"][part] == expected:
            return
        if self.saved.settings["history"]:
            raise self.refusal(f"with other {part}")
        self.saved = None

    def refusal(self, which: str) -> ModelError:
        return ModelError(
            f"{self.name} is the checkpoint of a run {which}; "
            "repeat that run to go on with it, or delete the file to start afresh"
        )

    def save(self, history: list[dict[str, Any]], tensors: Arrays) -> None:
        if self.path is not None:
            Model({"kind": "checkpoint", "digests": self._digests, "history": history}, tensors).save(self.path)
