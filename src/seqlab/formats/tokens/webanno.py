"""WebAnno TSV 3, which INCEpTION exports: sentences' texts, and a row for each token with a cell for each feature."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from seqlab.document import Document, Span
from seqlab.formats.io.inputs import Input
from seqlab.formats.offsets import Mark, placed, report_mismatches
from seqlab.formats.registry import Head, Reading

_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,9})-(\d{1,9})\t")
_VALUE = re.compile(r"((?:\\.|[^\\|\[])*)(?:\[(\d+)\])?(?:\||$)")
_LABEL_NAMES = ("value", "label", "type", "category", "tag", "class")
_LONGEST_GAP = 1 << 20  # of white space between sentences, in all


class _Layer(NamedTuple):
    name: str
    features: dict[str, int]
    """The column of each feature. A layer with none has one column, under no name."""
    label: str


def claims(head: Head) -> bool:
    return head.lines[0].lstrip('"').startswith("#FORMAT=WebAnno TSV 3")


def read(file: Input, options: Reading) -> Iterator[Document]:
    lines = [(number, line) for number, line in file.lines() if line.strip()]
    layers = _layers(file, [line for _, line in lines if line.startswith("#T_SP=")], options.label_column)
    pieces, size, padding, sentence = list[str](), 0, 0, list[str]()
    spans, marks = dict[object, tuple[str, dict[str, str], list[int]]](), list[Mark]()
    for number, line in lines:
        if line.startswith("#"):
            sentence += [_unescaped(line.removeprefix("#Text="))] * line.startswith("#Text=")
            continue
        cells, row = line.split("\t"), _ROW.match(line)
        if not row or any(at >= len(cells) for layer in layers for at in layer.features.values()):
            raise file.error(number, "a row is a token's number, offsets and text, and a cell for each feature")
        start, end = int(row[2]), int(row[3])
        if sentence:  # the file does not say what lies between sentences, only how long it is
            if not size <= start <= size + _LONGEST_GAP - padding:
                raise file.error(number, "the sentence starts inside the one before it, or far past its end")
            pieces += "\n" * (start - size), "\n".join(sentence)
            padding += start - size
            size, sentence = start + len(pieces[-1].encode("utf-16-le", "surrogatepass")) // 2, []
        for layer in layers if start < end else ():  # a point between two characters marks no text
            for at, (id, features) in enumerate(_annotations(layer, cells)):
                label = features.pop(layer.label, layer.name)
                spans.setdefault((layer.name, id or (number, at)), (label, features, []))[2].append(len(marks))
                marks.append((number, ((start, end),), _unescaped(cells[2])))
    places, wrong = placed(file, text := "".join(pieces), marks, "utf-16")
    report_mismatches(file, wrong, len(marks))
    found = [
        Span(min(places[at][0][0] for at in rows), max(places[at][0][1] for at in rows), label, attributes=features)
        for label, features, rows in spans.values()
    ]
    if lines:
        yield Document(text, found, id=file.name, source=file.source(misplaced=len(wrong)))


def _layers(file: Input, declarations: list[str], chosen: int | str | None) -> list[_Layer]:
    """The layers to read. Those that come with the tool, such as lemmas, give way to entities and custom layers."""
    layers, built_in, column = list[_Layer](), list[_Layer](), 3
    for path, *names in (line.removeprefix("#T_SP=").strip().split("|") for line in declarations):
        names = list(filter(None, names)) or [""]
        # A slot links to another span, and takes two columns.
        features = {name: column + at for at, name in enumerate(names) if "." not in name and name[:5] != "ROLE_"}
        column, name = column + len(names), path.rpartition(".")[2]
        if chosen is None or chosen == name:
            usual = [one for one in features if one.lower() in _LABEL_NAMES or one.endswith("Value")]
            labels = [one for one in usual if one != "coarseValue"][:1] or [*features]
        else:
            labels = [one for one, at in features.items() if chosen in (one, at)]
        is_built_in = "dkpro.core" in path and name != "NamedEntity"
        if len(labels) > 1 and not is_built_in:
            raise file.error(None, f"the label may be any of {labels!r:.200}; name it (label_column=, --label-column)")
        (built_in if is_built_in else layers).extend(_Layer(name, features, label) for label in labels[:1])
    if chosen not in (None, "none") and not layers and not built_in:
        raise file.error(None, f"no layer of spans has the name or the feature {chosen!r}")
    return layers or built_in[:1]


def _annotations(layer: _Layer, cells: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The id and the features of each of the layer's spans on a token. Only a span that needs an id has one."""
    if cells[layer.features[layer.label]] != "_":
        stacks = {name: _VALUE.findall(cells[at])[:-1] for name, at in layer.features.items()}
        for at, (_, id) in enumerate(stacks[layer.label]):
            values = ((name, stack[at][0]) for name, stack in stacks.items() if at < len(stack))
            yield id, {name: _unescaped(value) for name, value in values if value not in ("", "*", "_")}


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: dict(zip("tnrfb", "\t\n\r\f\b", strict=True)).get(found[1], found[1]), text)
