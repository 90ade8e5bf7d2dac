"""A fitted estimator's model file. Pickles name this module."""

from __future__ import annotations

import contextlib
import os
import tempfile
import weakref
from typing import Any

from seqlab.base.paths import StrPath

_DATA = "__FILE_RESOURCE_DATA__"


class FileResource:
    """The user's file, or else the model in memory, which gets a temporary file only if `name` is asked for."""

    def __init__(
        self, filename: StrPath | None = None, keep_tempfiles: bool = False, data: bytes | None = None
    ) -> None:
        self.auto = filename is None
        self.keep_tempfiles = keep_tempfiles
        self.data = data
        self._name = filename

    @property
    def name(self) -> StrPath | None:
        if self._name is None and self.data is not None:
            descriptor, name = tempfile.mkstemp(".crfsuite", "model")
            if not self.keep_tempfiles:
                weakref.finalize(self, _remove, name, os.getpid())
            with open(descriptor, "wb") as stream:
                stream.write(self.data)
            self._name = name
        return self._name

    @name.setter
    def name(self, filename: StrPath | None) -> None:
        """Points the estimator at another file, as programs do once a model has moved."""
        FileResource.__init__(self, filename, self.keep_tempfiles)

    def __getstate__(self) -> dict[str, Any]:
        held = {"name": None, _DATA: self.data} if self.auto else {"name": self._name}
        return {"auto": self.auto, "keep_tempfiles": self.keep_tempfiles, **held}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restores a pickle, also one of sklearn-crfsuite's. A temporary file that the pickle names is long gone."""
        name = None if state.get("auto", True) else state["name"]
        FileResource.__init__(self, name, state.get("keep_tempfiles", False), state.get(_DATA))


def _remove(name: str, maker: int) -> None:
    if os.getpid() == maker:  # a forked child leaves its parent's file alone
        with contextlib.suppress(OSError):
            os.unlink(name)
