"""What `Tagger.info` returns. Pickles name this module."""

from __future__ import annotations

import struct

from seqlab._core import crfsuite as _crfsuite

_HEADER = struct.Struct("<4sI4s9I")
_FIELDS = (
    *("magic", "size", "type", "version", "num_features", "num_labels", "num_attrs"),
    *("off_features", "off_labels", "off_attrs", "off_labelrefs", "off_attrrefs"),
)
_FEATURE = struct.Struct("<IIId")


def read_header(file: bytes) -> dict[str, str]:
    return {
        name: value.decode() if isinstance(value, bytes) else f"0x{value:X}" if name.startswith("off_") else str(value)
        for name, value in zip(_FIELDS, _HEADER.unpack_from(file), strict=True)
    }


class ParsedDump:
    """A model's content. `labels` and `attributes` map names to numbers, as strings. Weights have six decimals."""

    def __init__(self) -> None:
        self.header: dict[str, str] = {}
        self.labels: dict[str, str] = {}
        self.attributes: dict[str, str] = {}
        self.transitions: dict[tuple[str, str], float] = {}
        self.state_features: dict[tuple[str, str], float] = {}

    @classmethod
    def of(cls, file: bytes) -> ParsedDump:
        labels, attributes, offset, size = _crfsuite.read_contents(file)
        dump = cls()
        dump.header = read_header(file)
        dump.labels = {name: str(number) for number, name in enumerate(labels)}
        dump.attributes = {name: str(number) for number, name in enumerate(attributes)}
        kinds = [(dump.state_features, attributes), (dump.transitions, labels)]
        for kind, source, label, weight in _FEATURE.iter_unpack(memoryview(file)[offset : offset + size]):
            weights, sources = kinds[kind]
            weights[sources[source], labels[label]] = round(weight, 6)
        return dump

    def _text(self) -> str:
        parts = {
            "FILEHEADER": (f"{name}: {value}" for name, value in self.header.items()),
            "LABELS": (f"{number:>5}: {name}" for name, number in self.labels.items()),
            "ATTRIBUTES": (f"{number:>5}: {name}" for name, number in self.attributes.items()),
            "TRANSITIONS": (f"(1) {a} --> {b}: {weight:f}" for (a, b), weight in self.transitions.items()),
            "STATE_FEATURES": (f"(0) {a} --> {b}: {weight:f}" for (a, b), weight in self.state_features.items()),
        }
        return "".join(
            f"{title} = {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n\n" for title, lines in parts.items()
        )
