"""The names of the caller's own features, which only an estimator's model keeps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab._core import features as _features
from seqlab.errors import ModelError
from seqlab.models.component import Arrays, vectors_named
from seqlab.models.linear import Keys, end_to_end, runs


class Names(NamedTuple):
    """A name for each key. They stay bytes until someone reads them, since there may be millions."""

    keys: Keys
    text: NDArray[np.uint8]
    """The names in UTF-8, end to end."""
    sizes: NDArray[np.uint32]

    @classmethod
    def from_arrays(cls, keys: Keys, arrays: Arrays) -> Names:
        """The reverse of `arrays`, for a file that may be damaged."""
        text, sizes = vectors_named(arrays, ("text", "sizes"))
        names = cls(keys, text, sizes)
        found = (text.dtype.name, sizes.dtype.name, sizes.shape)
        if found != ("uint8", "uint32", keys.shape) or text.shape != (sizes.sum(),):
            raise ModelError("the model is damaged: its feature names do not fit its weights")
        _decoded(text.tobytes())
        if (text[names._starts()[sizes > 0]] >> 6 == 0b10).any():
            raise ModelError("the model is damaged: a feature's name starts inside a character")
        return names

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> Names:
        encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
        sizes = np.fromiter(map(len, encoded), np.uint32, len(encoded))
        return cls(_features.attribute_keys(strings), np.frombuffer(b"".join(encoded), np.uint8), sizes)

    def arrays(self) -> Arrays:
        """The arrays that a model file holds beside the keys."""
        return {"text": self.text, "sizes": self.sizes}

    def joined(self, other: Names) -> Names:
        return Names(*end_to_end(self, other))

    def of(self, keys: Keys) -> Names:
        """The names of these keys, which must all be here."""
        order = np.argsort(self.keys)
        chosen = order[np.searchsorted(self.keys[order], keys)]
        sizes = self.sizes[chosen]
        return Names(keys, self.text[runs(self._starts()[chosen], sizes)], sizes)

    def strings(self) -> list[str]:
        text, places = self.text.tobytes(), zip(self._starts().tolist(), self.sizes.tolist(), strict=True)
        return [_decoded(text[start : start + size]) for start, size in places]

    def _starts(self) -> NDArray[np.intp]:
        return np.cumsum(self.sizes, dtype=np.intp) - self.sizes


def _decoded(text: bytes) -> str:
    return text.decode("utf-8", "surrogatepass")
