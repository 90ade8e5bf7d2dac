"""Reads documents from files and folders."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from seqlab.document import Document
from seqlab.errors import DataError
from seqlab.formats.discovery import Sources, find_inputs, warn_of_no_columns
from seqlab.formats.registry import OFFSETS, Reading
from seqlab.formats.relabelling import checked_mapping, relabelled
from seqlab.formats.tables.columns import ColumnNames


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
    offsets: str | None = None,
    label_names: Iterable[str] | None = None,
) -> Iterator[Document]:
    """Reads as `read` does, but yields each document as it is read."""
    options = reading_options(label_column, relabel, offsets, label_names)
    return documents_in(source, format, encoding, ColumnNames(text_column, id_column, group_column), options)


def documents_in(
    source: Sources, format: str | None, encoding: str, columns: ColumnNames, options: Reading
) -> Iterator[Document]:
    inputs = find_inputs(source, format, encoding, columns)
    warn_of_no_columns(inputs)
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
    offsets: str | None = None,
    label_names: Iterable[str] | None = None,
) -> list[Document]:
    """The documents in a file, a folder, a list of those, or standard input ("-"). See docs/formats.md.

    format: one of `seqlab.formats.FORMATS`. By default the names and the content tell it.
    relabel: maps old types to new ones. None drops a type, and the key "*" stands for all others.
    label_column: the label's column, counted from 0 or back from -1; a CoNLL-U field's name; or "none" for columns
        that hold no label.
    text_column, id_column, group_column: a table's columns, or the keys of JSON. With no group, a usual name such as
        patient_id or mrn gives the patient, which `write` then leaves out.
    offsets: what those of another tool's export count, "characters" or "utf-16", with "-no-cr" added if they leave
        out the CR of each CRLF. By default the spans tell.
    label_names: the names that the numbers in a Hugging Face dataset stand for.

    Raises DataError, with the file and line, for bad data, and OSError for a file that cannot be opened.

    >>> documents = seqlab.read("notes/", relabel={"problem": "Disease", "*": None})
    >>> documents[0].spans[0]
    Span(start=23, end=35, label='Disease', text='hypertension')
    """
    further: dict[str, Any] = {"text_column": text_column, "id_column": id_column, "group_column": group_column}
    further |= {"offsets": offsets, "label_names": label_names}
    return list(
        iter_read(source, format=format, encoding=encoding, relabel=relabel, label_column=label_column, **further)
    )


def reading_options(
    label_column: int | str | None,
    relabel: Mapping[str, str | None] | None,
    offsets: str | None,
    label_names: Iterable[str] | None,
) -> Reading:
    if offsets not in (None, *OFFSETS):
        raise DataError(f"offsets count one of {', '.join(OFFSETS)}, not {offsets!r}")
    if isinstance(label_names, str):
        raise TypeError("label_names must be a list of names")
    names = None if label_names is None else tuple(label_names)
    return Reading(_checked_column(label_column), checked_mapping(relabel or {}), offsets, names)


def _checked_column(column: int | str | None) -> int | str | None:
    if isinstance(column, str) and column.removeprefix("-").isdecimal():
        return int(column)
    return "none" if isinstance(column, str) and column.lower() == "none" else column
