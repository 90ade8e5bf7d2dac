"""Tagging with a model in CRFsuite's format. It imports no NumPy, which would take far longer than opening one."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from seqlab._core import crfsuite as _crfsuite
from seqlab.base.printing import printable
from seqlab.compat.pycrfsuite.sequences import label_text
from seqlab.errors import DataError, ModelError

if TYPE_CHECKING:
    from seqlab.base.paths import StrPath
    from seqlab.compat.pycrfsuite._dumpparser import ParsedDump


class _Opened(threading.local):
    """An open model. Each thread gets its own session, which holds the sequence that it last set or tagged."""

    def __init__(self, model: _crfsuite.Model, numbers: dict[str, int], file: bytes) -> None:
        self.session = _crfsuite.Session(model)
        self.numbers = numbers
        self.file = file


class _Closed:
    def __getattr__(self, name: str) -> Any:
        if name not in ("session", "numbers", "file"):
            raise AttributeError(name)
        raise ValueError("The tagger is not opened")


_CLOSED = _Closed()


class Tagger:
    """A tagger for a model in CRFsuite's format. Threads may share one, and it can be pickled."""

    _model: _Opened | _Closed = _CLOSED

    def open(self, name: StrPath | bytes) -> contextlib.closing[Tagger]:
        """Reads a model file, in place of any that was open. Raises ValueError if it is damaged."""
        with open(name, "rb") as stream:
            return self._open(stream.read(), printable(os.fsdecode(name)))

    def open_inmemory(self, value: bytes | bytearray | memoryview) -> contextlib.closing[Tagger]:
        """Opens a model from a file's content, as `open` does from its name."""
        return self._open(value if isinstance(value, bytes) else bytes(memoryview(value)), "the given bytes")

    def _open(self, file: bytes, name: str) -> contextlib.closing[Tagger]:
        try:
            model = _crfsuite.Model(file)
        except ModelError as error:
            raise ModelError(f"{name}: {error}") from None
        numbers = {label: number for number, label in enumerate(model.labels)}
        if len(numbers) < len(model.labels):
            raise ModelError(f"{name}: the model is damaged: a label stands twice")
        self._model = _Opened(model, numbers, file)
        return contextlib.closing(self)

    def close(self) -> None:
        self._model = _CLOSED

    def labels(self) -> list[str]:
        """The model's labels, in the order in which training met them."""
        return list(self._model.numbers)

    def tag(self, xseq: Any = None) -> list[str]:
        """The best labels of `xseq`, or else of the sequence that this thread last set or tagged."""
        return self._model.session.tag(xseq)

    def set(self, xseq: Any) -> None:
        """Gives the sequence that `tag()`, `probability` and `marginal` then speak of, in this thread."""
        self._model.session.set(xseq)

    def probability(self, yseq: Iterable[str | bytes]) -> float:
        """The probability of a whole labelling."""
        session, labels = self._model.session, list(yseq)
        if len(labels) != session.size():
            raise DataError(f"the sequence has {session.size()} tokens, but {len(labels)} labels were given")
        return session.probability([self._number(label) for label in labels])

    def marginal(self, y: str | bytes, pos: int) -> float:
        """The probability of the label `y` at a position."""
        session = self._model.session
        if not 0 <= pos < session.size():
            raise DataError(f"the position {pos} is out of range: the sequence has {session.size()} tokens")
        return session.marginal(pos, self._number(y))

    def _number(self, label: str | bytes) -> int:
        number = self._model.numbers.get(label if type(label) is str else label_text(label))
        if number is None:
            raise RuntimeError(f"the model has no label {label!r}")
        return number

    def info(self) -> ParsedDump:
        """The model's header, names and weights."""
        from seqlab.compat.pycrfsuite._dumpparser import ParsedDump

        return ParsedDump.of(self._model.file)

    def dump(self, filename: StrPath | None = None) -> None:
        """Writes what `info` returns as text, to a file or else to standard output."""
        from seqlab.base.file_writing import replacing

        text = self.info()._text()
        if filename is None:
            sys.stdout.write(text)
            return
        with replacing(filename) as stream:
            stream.write(text.encode(errors="backslashreplace"))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None if self._model is _CLOSED else self._model.file}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _model=_CLOSED)
        if state["_model"] is not None:
            self.open_inmemory(state["_model"])
