"""The model file: safetensors, with all settings as JSON under one metadata key. See docs/models.md."""

from __future__ import annotations

import contextlib
import json
import os
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab.base.file_writing import replacing
from seqlab.base.paths import StrPath
from seqlab.base.printing import printable
from seqlab.errors import DataError, ModelError

FORMAT_VERSION = 1
_KEY = "seqlab"
_MAX_HEADER = 1 << 26
_DTYPES = {
    f"{letter}{bits}": f"<{letter.lower()}{bits // 8}"
    for letter in "UIF"
    for bits in (8, 16, 32, 64)
    if (letter, bits) != ("F", 8)
}

Arrays = dict[str, NDArray[Any]]
ModelSource = StrPath | bytes | bytearray | memoryview


class Model(NamedTuple):
    """All that a model file holds. Tensors are named `component.array`."""

    settings: dict[str, Any]
    tensors: Arrays

    def component(self, name: str) -> Arrays:
        prefix = f"{name}."
        return {key.removeprefix(prefix): array for key, array in self.tensors.items() if key.startswith(prefix)}

    def to_bytes(self) -> bytes:
        import safetensors.numpy

        header = {"format": FORMAT_VERSION, "checksum": self._checksum(), **self.settings}
        return safetensors.numpy.save(self.tensors, {_KEY: json.dumps(header, sort_keys=True)})

    def save(self, path: StrPath) -> None:
        content = self.to_bytes()
        with replacing(path) as stream:
            stream.write(content)

    def _checksum(self) -> str:
        shapes = {name: [array.dtype.str, array.shape] for name, array in self.tensors.items()}
        checksum = zlib.crc32(json.dumps([self.settings, shapes], sort_keys=True).encode())
        for name in sorted(self.tensors):
            checksum = zlib.crc32(np.ascontiguousarray(self.tensors[name]).data, checksum)
        return f"{checksum:08x}"


def named(component: str, arrays: Arrays) -> Arrays:
    """The inverse of `Model.component`."""
    return {f"{component}.{name}": array for name, array in arrays.items()}


@contextlib.contextmanager
def opening(source: ModelSource, *, checkpoint: bool = False) -> Iterator[Model]:
    """Yields the model at a path or in bytes. What the block finds wrong in it becomes a ModelError."""
    if isinstance(source, bytes | bytearray | memoryview):
        name, content = "the given bytes", memoryview(bytes(source))
    else:
        name, content = printable(os.fsdecode(source)), _read(source)
    try:
        model = _foreign(content) or _parse(content)
        if checkpoint != (model.settings["kind"] == "checkpoint"):
            raise ModelError(
                "this is a model, not a checkpoint; choose another name for the checkpoint"
                if checkpoint
                else "this is the checkpoint of a training, not a model; repeat the training to finish it"
            )
        if not checkpoint and any(array.ndim != 1 and "lstm." not in key for key, array in model.tensors.items()):
            raise ModelError("the model is damaged: only the tensors of a network may have several axes")
        yield model
    except ModelError as error:
        raise ModelError(f"{name}: {error}") from None
    except DataError as error:
        raise ModelError(f"{name}: the model is damaged: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ModelError(f"{name}: the model is damaged: its settings are not valid") from error


def _read(path: StrPath) -> memoryview:
    """Into an array, since NumPy asks for huge pages. A mapped file could change under the model."""
    with open(path, "rb") as stream:
        content = np.empty(os.fstat(stream.fileno()).st_size, np.uint8).data
        content = content[: stream.readinto(content)]
        rest = stream.read()  # a pipe has no size
    return memoryview(bytes(content) + rest) if rest else content.toreadonly()


def _foreign(content: memoryview) -> Model | None:
    """A model of CRFsuite or CRF++, in seqlab's terms."""
    start = bytes(content[:16])
    if start.startswith(b"lCRF"):
        from seqlab.models import crfsuite

        return crfsuite.as_model(bytes(content))
    if start[8:9] != b"{":
        from seqlab.models import crfpp

        if start.startswith(crfpp.STARTS):
            return crfpp.as_model(content)
    return None


def _parse(content: memoryview) -> Model:
    # The library copies every tensor, and reads metadata only from a file.
    size = int.from_bytes(content[:8], "little")
    if bytes(content[8:9]) != b"{":
        raise ModelError("this is not a seqlab model")
    if size > _MAX_HEADER:
        raise ModelError(f"this is not a seqlab model, or its header is past the limit of {_MAX_HEADER >> 20} MB")
    if len(content) < 8 + size:
        raise ModelError("the model is cut short; copy or save it again")
    header = json.loads(bytes(content[8 : 8 + size]))
    metadata = header.pop("__metadata__", {})
    if _KEY not in metadata:
        raise ModelError("this is a safetensors file, but not a seqlab model")
    settings = json.loads(metadata[_KEY])
    # Nothing else is looked at first, since a later format may change anything else.
    if (version := settings.pop("format")) != FORMAT_VERSION:
        raise ModelError(
            f"the model has format version {version:d}, but this seqlab reads {FORMAT_VERSION}; upgrade seqlab"
        )
    checksum = settings.pop("checksum")
    model = Model(settings, _tensors(header, content[8 + size :]))
    if model._checksum() != checksum:
        raise ModelError("the model is damaged: its checksum does not match; copy or save it again")
    return model


def _tensors(header: dict[str, Any], data: memoryview) -> Arrays:
    """Read-only views of `data`, which they must cover exactly."""
    places = sorted(entry["data_offsets"] for entry in header.values())
    if [0, *(end for _, end in places)] != [*(start for start, _ in places), len(data)]:
        raise ModelError("the model is cut short or damaged; copy or save it again")
    tensors = {}
    for name, entry in header.items():
        array = np.frombuffer(data[slice(*entry["data_offsets"])], _DTYPES[entry["dtype"]])
        tensors[name] = np.require(array.reshape(entry["shape"]), requirements="A")
    return tensors
