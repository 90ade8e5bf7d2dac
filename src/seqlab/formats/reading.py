"""Reading documents from files and folders."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from seqlab.document import Document
from seqlab.formats.discovery import Sources, find_inputs
from seqlab.formats.registry import Reading
from seqlab.formats.relabelling import checked_mapping, relabelled
from seqlab.tables.columns import Columns


def iter_read(
    source: Sources,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    relabel: Mapping[str, str | None] | None = None,
    label_column: int | str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    group_column: str | None = None,
) -> Iterator[Document]:
    """Like `read`, but yields each document as it is read."""
    options = reading_options(label_column, relabel)
    inputs = find_inputs(source, format, encoding, Columns(text_column, id_column, group_column))
    documents = (document for file, found in inputs for document in found.codec.read(file, options))
    return relabelled(documents, options.relabel) if options.relabel else documents


def read(
    source: Sources,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    relabel: Mapping[str, str | None] | None = None,
    label_column: int | str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    group_column: str | None = None,
) -> list[Document]:
    """The documents in a file, a folder, a list of those, or standard input ("-").

    `format` is one of FORMATS; by default the names and the content tell it. `relabel` maps old types to new
    ones: None drops a type, and the key "*" stands for all others. `label_column` is the label's column,
    counted from 0 or back from -1; a CoNLL-U field's name; or "none" for columns that hold no label.
    `text_column`, `id_column` and `group_column` name a table's columns, or the keys of JSON Lines.
    """
    columns = {"text_column": text_column, "id_column": id_column, "group_column": group_column}
    return list(
        iter_read(source, format=format, encoding=encoding, relabel=relabel, label_column=label_column, **columns)
    )


def reading_options(label_column: int | str | None, relabel: Mapping[str, str | None] | None) -> Reading:
    return Reading(_checked_column(label_column), checked_mapping(relabel or {}), set())


def _checked_column(column: int | str | None) -> int | str | None:
    if isinstance(column, str) and column.removeprefix("-").isdecimal():
        return int(column)
    return "none" if isinstance(column, str) and column.lower() == "none" else column
