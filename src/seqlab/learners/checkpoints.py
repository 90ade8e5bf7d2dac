"""The state of an unfinished training. It is kept in the model file's format, so loading it runs no code."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from seqlab.base.paths import StrPath
from seqlab.base.printing import printable
from seqlab.errors import ModelError
from seqlab.models import file
from seqlab.models.component import Arrays, Component, Tree
from seqlab.models.opening import opening


@dataclass(frozen=True, eq=False, repr=False)
class SavedState(Component):
    kind = "checkpoint"

    digests: dict[str, str]
    history: list[dict[str, Any]]
    best: Arrays
    trainer: Arrays
    constants: Arrays


class Checkpoint:
    """A training's checkpoint file. With no path it keeps nothing. `saved` is what the file held, if there was one."""

    def __init__(self, path: StrPath | None) -> None:
        self.path = path
        self._digests: dict[str, str] = {}
        self.constants: Arrays = {}
        """What the run was given that could not be made again."""
        self.saved: SavedState | None = None
        if path is not None and os.path.exists(path):
            with opening(path, SavedState.kind) as tree:
                self.saved = SavedState.from_tree(tree)

    @property
    def name(self) -> str:
        return printable(os.fsdecode(self.path or ""))

    def expect(self, part: str, content: Tree) -> None:
        """Refuses a checkpoint in which this part of the run is another, or drops it if it holds no epoch."""
        if self.path is None:
            return
        expected = self._digests[part] = file.digest(content)
        if self.saved is None or self.saved.digests.get(part) == expected:
            return
        if self.saved.history:
            raise self.refusal(f"with other {part}")
        self.saved = None

    def refusal(self, which: str) -> ModelError:
        return ModelError(
            f"{self.name} is the checkpoint of a run {which}; "
            "repeat that run to go on with it, or delete the file to start afresh"
        )

    def save(self, history: list[dict[str, Any]], best: Arrays, trainer: Arrays) -> None:
        if self.path is not None:
            file.save(SavedState(self._digests, history, best, trainer, self.constants).to_tree(), self.path)
