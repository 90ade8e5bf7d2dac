"""Reads a command's notes as its options describe them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import seqlab
from seqlab.cli.messages import document_bar
from seqlab.cli.options import COLUMNS
from seqlab.document.groups import patient_finder, patient_of

if TYPE_CHECKING:
    from seqlab.formats.registry import Reading
    from seqlab.formats.tables.columns import ColumnNames


def reading_of(given: dict[str, Any], *, hides: bool = False) -> Reading:
    """The options of the formats' readers, but for --relabel. `hides` says that the spans are read to be hidden."""
    from seqlab.formats.reading import reading_options

    reading = reading_options(
        given["label_column"], given["word_column"], None, given["offsets"], given.get("label_names")
    )
    return reading._replace(is_for_hiding=hides)


def columns_of(given: dict[str, Any]) -> ColumnNames:
    from seqlab.formats.tables.columns import ColumnNames

    kept = tuple(dict.fromkeys(given.get("keep_column", ())))
    return ColumnNames(given["text_column"], given["id_column"], given["group_column"], kept)


def optional_columns(given: dict[str, Any]) -> dict[str, Any]:
    """The options that name columns, for a further input that may lack those columns."""
    from seqlab.formats.tables.columns import OptionalName

    return {option: given[option] and OptionalName(given[option]) for option in COLUMNS}


def read_all(sources: Sequence[str], reading: dict[str, Any]) -> list[seqlab.Document]:
    """Reads documents under a progress bar. `reading` has the options of `seqlab.read`, and may have `patient_from`."""
    from seqlab.formats.reading import documents_in, reading_options

    expression = reading.get("patient_from")
    options = reading_options(*map(reading.get, ("label_column", "word_column", "relabel", "offsets", "label_names")))
    described = reading.get("format"), reading.get("encoding", "utf-8"), columns_of(dict.fromkeys(COLUMNS) | reading)
    with document_bar("Reading") as bar:
        return list(with_patients(bar.counting(documents_in(sources, *described, options, is_held=True)), expression))


def with_patients(documents: Iterable[seqlab.Document], expression: str | None) -> Iterator[seqlab.Document]:
    """The documents with the patients that --patient-from finds in their ids, if that option is given."""
    if expression is None:
        yield from documents
        return
    for document in map(patient_finder(expression), documents):
        if patient_of(document) is None:
            raise seqlab.DataError(f"{document.place}: --patient-from finds no patient in its id")
        yield document
