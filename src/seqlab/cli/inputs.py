"""Reads a whole corpus under a progress bar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import seqlab
from seqlab.cli.messages import document_bar


def read_all(sources: Sequence[str], reading: dict[str, Any]) -> list[seqlab.Document]:
    with document_bar("Reading") as bar:
        return list(bar.counting(seqlab.iter_read(sources, **reading)))
