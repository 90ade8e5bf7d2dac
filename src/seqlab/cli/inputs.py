"""Reads a whole corpus under a progress bar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import seqlab
from seqlab.cli.messages import document_bar
from seqlab.document.groups import patient_finder, patient_of


def read_all(sources: Sequence[str], reading: dict[str, Any]) -> list[seqlab.Document]:
    """`reading` may also have the option `patient_from`."""
    reading = dict(reading)
    expression = reading.pop("patient_from", None)
    with document_bar("Reading") as bar:
        documents = list(bar.counting(seqlab.iter_read(sources, **reading)))
    if expression is not None:
        documents = list(map(patient_finder(expression), documents))
        for document in (document for document in documents if patient_of(document) is None):
            raise seqlab.DataError(f"{document.place}: --patient-from finds no patient in its id")
    return documents
