"""A model's labels: their order, the spans that they spell and the sequences that they may form."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from seqlab import schemes
from seqlab._core import features as _features
from seqlab._core import layer as _layer
from seqlab.errors import DataError
from seqlab.schemes import OUTSIDE, PLAIN

GIVEN = "given"
"""The scheme of a model that takes labels as the data wrote them, and allows any sequence of them."""
TRAINED_SCHEMES = ("bio", "bioes", "plain")


class LabelSet:
    """A layer's labels. `names` are in the chain's order, and `types` are those of the spans that they spell."""

    def __init__(self, names: Iterable[str], scheme: str) -> None:
        self.names = tuple(names)
        self.scheme = scheme
        if len(self.names) > _features.MAX_LABELS:
            raise DataError(
                f"there are {len(self.names):,} labels, past the limit of {_features.MAX_LABELS:,}; "
                "check that the right column is read as the label"
            )
        parsed = [self._parse(name) for name in self.names] if scheme != GIVEN else schemes.parse_all(self.names)
        self.types = tuple(dict.fromkeys(label.type for label in parsed if label.prefix != OUTSIDE))
        self.type_of_label = tuple(label.type for label in parsed)
        numbers = {name: number for number, name in enumerate(self.types)}
        roles = [
            (
                None if label.prefix == OUTSIDE else numbers[label.type],
                label.prefix in (PLAIN, "B", "S", "U"),
                label.prefix in (PLAIN, "E", "L", "S", "U"),
            )
            for label in parsed
        ]
        self.core = _layer.Scheme(roles, scheme != GIVEN)

    def _parse(self, name: str) -> schemes.Label:
        if name == OUTSIDE:
            return schemes.Label(OUTSIDE, "")
        return schemes.Label(PLAIN, name) if self.scheme == "plain" else schemes.parse(name, loosely=True)

    @classmethod
    def for_types(cls, types: Sequence[str], scheme: str) -> LabelSet:
        """All the labels that `scheme` has for spans of these types.

        Those that may follow any span come first, so that the allowed transitions form a block.
        """
        if scheme == "plain":
            return cls(types, scheme)
        opening, following = ("BS", "IE") if scheme == "bioes" else ("B", "I")
        first = [str(schemes.Label(prefix, name)) for prefix in opening for name in types]
        return cls(
            [OUTSIDE, *first, *(str(schemes.Label(prefix, name)) for name in types for prefix in following)],
            scheme,
        )

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> LabelSet:
        names, scheme = fields.get("names"), fields.get("scheme")
        if not isinstance(names, list) or {*map(type, names)} != {str} or len(set(names)) != len(names):
            raise ValueError("its labels are not distinct strings")
        if scheme not in (*TRAINED_SCHEMES, GIVEN):
            raise ValueError("its scheme is unknown")
        return cls(names, str(scheme))

    def to_dict(self) -> dict[str, Any]:
        return {"names": list(self.names), "scheme": self.scheme}
