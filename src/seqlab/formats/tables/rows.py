"""From the rows that pyarrow has read to a batch of notes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab.base.paths import input_name
from seqlab.formats.inputs import Input
from seqlab.formats.tables.arrow import number_array, pa, strings_of
from seqlab.formats.tables.columns import Places
from seqlab.formats.tables.notes import Batch, Notes, Strings


class Sheet(NamedTuple):
    """What the chunks of one table share."""

    path: str
    places: Places
    names: list[str]
    id_prefix: str
    """With no column of ids, a note's id is this and the number of its row."""

    @classmethod
    def of(cls, file: Input, names: list[str], line: int | None) -> Sheet:
        places = file.columns.places(names, file.source(line))
        return cls(input_name(file.path), places, names, "" if file.is_alone else f"{file.name}:")

    def unread(self) -> list[str]:
        used = self.places.used()
        return [name for place, name in enumerate(self.names) if place not in used and name.strip()]

    def batch(self, cells: Mapping[int, Any], rows: NDArray[np.int64], lines: NDArray[np.int64]) -> Batch:
        """`cells` has an array for each used column; that of the ids and that of the groups hold text."""
        text, id, group, kept = self.places
        if id is not None:
            ids = strings_of(cells[id])
        elif self.id_prefix:
            prefix = self.id_prefix.encode(errors="backslashreplace").decode()
            ids = Strings.of([f"{prefix}{row}" for row in rows.tolist()])
        else:
            ids = strings_of(number_array(rows).cast(pa.string()))
        nothing = Strings.empty(len(rows))
        groups = nothing if group is None else strings_of(cells[group])
        notes = Notes(ids, np.diff(ids.offsets) > 0, groups, strings_of(cells[text]), nothing, lines, self.path)
        return Batch(notes, {name: cells[place] for name, place in kept.items()})
