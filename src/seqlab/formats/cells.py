"""Makes names and texts fit in the cells and lines of a file, and counts each one that had to change."""

from __future__ import annotations

import re
from collections.abc import Sequence

from seqlab._core import columns
from seqlab.document import Document
from seqlab.formats.registry import Writing

# A tab, and all that some reader takes for the end of a line.
BREAKS = "\t\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_BREAK = re.compile(f"[{BREAKS}]")
NOT_IN_A_CELL = re.compile(f"[{BREAKS}]|^ | $")
NOT_IN_A_WORD = re.compile(r"\s")


def on_one_line(text: str) -> str:
    """The text with a blank for each tab and line break, so that its offsets stay."""
    return _BREAK.sub(" ", text)


def fitted(name: str, document: Document, job: Writing, unfit: re.Pattern[str] = NOT_IN_A_CELL) -> str:
    fit = unfit.sub("_", name) or "_"
    if fit != name:
        job.losses.add("names with characters that the format cannot hold, written with _ for them", document)
    return fit


def fitted_column(
    column: Sequence[str], document: Document, job: Writing, unfit: re.Pattern[str] = NOT_IN_A_CELL
) -> Sequence[str]:
    distinct, codes = columns.number_values(column)
    fit = [fitted(name, document, job, unfit) for name in distinct]
    return column if fit == distinct else columns.take(fit, codes)
