"""What the privacy rule counts, in annotated and in plain text."""

import logging
import re
from collections.abc import Callable, Iterable

from seqlab.document import Document

MIN_GROUPS = 3  # the core's Witness counts to the same number
RUN_SENTENCES = 100  # and so does its WordStreamBuilder
FEW_FILES = 10


def group_numbers(documents: Iterable[Document]) -> list[int]:
    """From 0. A patient's documents share one, and so do copies of one text."""
    numbers: dict[tuple[bool, object], int] = {}
    keys = ((False, document.text) if document.group is None else (True, document.group) for document in documents)
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def patient_finder(expression: str) -> Callable[[Document], Document]:
    """Gives a document with no group the patient in its id: the expression's first bracket, or all that it matches."""
    try:
        pattern = re.compile(expression)
    except re.error as error:
        raise ValueError(f"the pattern for the patient is no regular expression: {error}") from None

    def with_patient(document: Document) -> Document:
        found = None if document.group is not None else pattern.search(str(document.id or ""))
        return document.replace(group=found[min(pattern.groups, 1)] or None) if found else document

    return with_patient


def say_runs_stand_in() -> None:
    logging.getLogger("seqlab").warning(
        "The files mark no documents, so runs of up to %d sentences stand in for them under the privacy rule",
        RUN_SENTENCES,
    )
