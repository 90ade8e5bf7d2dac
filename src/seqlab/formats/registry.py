"""The table of formats, and what a format's module provides."""

from __future__ import annotations

import functools
import importlib
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from seqlab.base.paths import StrPath, split_name
from seqlab.document import Document
from seqlab.document.losses import Losses
from seqlab.errors import DataError

if TYPE_CHECKING:
    from seqlab.formats.io.inputs import Input


class Reading(NamedTuple):
    """The options of one call to read."""

    label_column: int | str | None
    relabel: Mapping[str, str | None]
    offsets: str | None = None
    label_names: tuple[str, ...] | None = None
    is_for_hiding: bool = False
    """Whether the spans are to be hidden, so that a recogniser's results count wherever a record has them."""


class Writing:
    """The options and the state of one call to write."""

    def __init__(self, scheme: str | None, encoding: str, *, carries_found: bool = False) -> None:
        self.scheme = scheme
        self.encoding = encoding
        self.carries_found = carries_found
        """Whether a patient that was found is written too, in such a way that it is found again."""
        self.losses = Losses()
        self.number = 0
        """Which document is being written, from 1."""
        self.num_columns: int | None = None
        """The cells in a row of a column file, once one is written."""


class Codec(Protocol):
    def read(self, file: Input, options: Reading) -> Iterator[Document]: ...

    def render(self, document: Document, job: Writing) -> list[str]:
        """What each of the document's files holds, or the one piece that it adds to a shared file."""


class Format(NamedTuple):
    name: str
    extensions: tuple[str, ...]
    """The extensions that name this format and no other."""
    holds: tuple[str, ...]
    """What the format keeps of spans, groups, attributes, confidence and meta. "found" marks a group as found."""
    files: tuple[str, ...] = ()
    """The extensions of a document's files, if each has its own. The text comes first."""
    module: str | None = None
    """The module that reads the format, if that has another name."""
    is_written: bool = True

    @property
    def is_table(self) -> bool:
        return self.name in ("csv", "tsv", "parquet")

    @property
    def has_keys(self) -> bool:
        """Whether the format's records have named keys. Other tools' exports are JSON too."""
        return self.name == "jsonl" or not self.is_written

    @property
    def codec(self) -> Codec:
        return _codec(self)


XML_ROOTS = {"i2b2-2012": "ClinicalNarrativeTemporalAnnotation", "i2b2-2014": "deIdi2b2", "meddocan": "MEDDOCAN"}
OFFSETS = ("characters", "utf-16", "characters-no-cr", "utf-16-no-cr")

_FORMATS = (
    Format("conll", (".conll", ".bio", ".iob", ".iob2", ".bioes", ".bmes"), ("spans",), module="tokens.conll"),
    Format("conllu", (".conllu",), ("spans", "groups"), module="tokens.conllu"),
    Format("brat", (".ann",), ("spans", "groups", "found", "attributes"), (".txt", ".ann"), "standoff.brat"),
    Format("pubtator", (".pubtator",), ("spans", "attributes"), module="standoff.pubtator"),
    Format(
        "jsonl",
        (".jsonl", ".ndjson", ".json"),
        ("spans", "groups", "found", "attributes", "confidence", "meta"),
        module="records.jsonl",
    ),
    Format("i2b2-2010", (".con", ".ast"), ("spans", "attributes"), (".txt", ".con", ".ast"), "standoff.i2b2_2010"),
    *(Format(name, (), ("spans", "groups", "attributes"), (".xml",), "standoff.i2b2_xml") for name in XML_ROOTS),
    *(
        Format(name, (), (), module="records.json_values", is_written=False)
        for name in ("json", "doccano", "label-studio", "prodigy", "spacy")
    ),
    Format("huggingface", (), (), module="tokens.huggingface", is_written=False),
    Format("csv", (), ("groups", "found"), module="tables.codec"),
    Format("tsv", (), ("groups", "found"), module="tables.codec"),
    Format("parquet", (".parquet", ".pq"), ("groups", "found"), module="tables.codec"),
    Format("text", (), (), files=(".txt",)),
)
FORMATS = tuple(format.name for format in _FORMATS)
"""The names that `format=` takes."""
WRITTEN = tuple(format.name for format in _FORMATS if format.is_written)
FILE_EXTENSIONS = {extension for format in _FORMATS for extension in format.files}
BY_EXTENSION = {extension: format.name for format in _FORMATS for extension in format.extensions}


@functools.cache  # a folder asks for each of its files
def _codec(format: Format) -> Codec:
    module = importlib.import_module(f"seqlab.formats.{format.module or format.name}")
    if format.is_table:
        return cast(Codec, module.TableCodec(format.name))
    return cast(Codec, module.XmlCodec(format.name) if format.name in XML_ROOTS else module)


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise DataError(f"there is no format {name!r}; choose from {', '.join(FORMATS)}")
    return _FORMATS[FORMATS.index(name.lower())]


def format_for_name(path: StrPath) -> str | None:
    """The format that an output's name asks for. `.txt` asks for none, since four formats use it."""
    extension = split_name(os.fspath(path)).extension
    return {".tsv": "conll", ".csv": "csv"}.get(extension) or BY_EXTENSION.get(extension)
