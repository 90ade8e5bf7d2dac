"""Reads a command's notes as its options describe them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import seqlab
from seqlab.cli.messages import document_bar
from seqlab.cli.options import COLUMNS
from seqlab.document.groups import patient_finder, patient_of

if TYPE_CHECKING:
    from seqlab.formats.tables.columns import ColumnNames


def columns_of(given: dict[str, Any]) -> ColumnNames:
    from seqlab.formats.tables.columns import ColumnNames

    return ColumnNames(*(given[option] for option in COLUMNS))


def optional_columns(given: dict[str, Any]) -> dict[str, Any]:
    """The options that name columns, for a further input that may lack those columns."""
    from seqlab.formats.tables.columns import OptionalName

    return {option: given[option] and OptionalName(given[option]) for option in COLUMNS}


def read_all(sources: Sequence[str], reading: dict[str, Any]) -> list[seqlab.Document]:
    """Under a progress bar. `reading` may also have the option `patient_from`."""
    reading = dict(reading)
    expression = reading.pop("patient_from", None)
    with document_bar("Reading") as bar:
        return list(with_patients(bar.counting(seqlab.iter_read(sources, **reading)), expression))


def with_patients(documents: Iterable[seqlab.Document], expression: str | None) -> Iterator[seqlab.Document]:
    """As --patient-from finds them, if it is given."""
    if expression is None:
        yield from documents
        return
    for document in map(patient_finder(expression), documents):
        if patient_of(document) is None:
            raise seqlab.DataError(f"{document.place}: --patient-from finds no patient in its id")
        yield document


def check_patients(documents: Iterable[seqlab.Document], reading: dict[str, Any]) -> None:
    """Refuses to train as if --group-column had been heeded, where it is meant for these notes and gives nothing."""
    from seqlab.formats.tables.columns import OptionalName

    name = reading["group_column"]
    if name and not isinstance(name, OptionalName) and all(patient_of(document) is None for document in documents):
        raise seqlab.DataError(
            "--group-column gives no note a patient; if the notes' ids name their patients, give --patient-from"
        )
