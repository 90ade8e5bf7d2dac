"""Reads Parquet a few pages at a time, however large its row groups are."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from seqlab._core import tables as _tables
from seqlab.formats.io.inputs import Input
from seqlab.formats.tables.arrow import as_text, is_text, library, number_array, pa, strings_of
from seqlab.formats.tables.blocks import Blocks, Extent, Position
from seqlab.formats.tables.notes import BadRow, NoteBatch
from seqlab.formats.tables.rows import Sheet

_BUFFER_BYTES = 1 << 20
_MOST_ROWS = 1 << 12  # notes that repeat are stored once, so their stored size does not bound a batch


@contextlib.contextmanager
def opened(file: Input) -> Iterator[Any]:
    if file.is_pipe or file.compression:
        raise file.error(None, "Parquet is read from its end, so it must be a plain file: no pipe, .gz or .xz")
    parquet = library("parquet")
    # Given only a name, pyarrow would take one with a colon for a URL.
    with pa.OSFile(os.fsencode(file.path)) as stream:
        try:
            yield parquet.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            file.check_unchanged()
            return
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
            if getattr(error, "errno", None) is not None:
                raise
    # This is raised outside the handler, because Arrow's own error may hold the file's bytes.
    raise file.error(None, "this is not a whole Parquet file; it is damaged, cut short or misnamed")


class Reader:
    """Reads Parquet in blocks. A position is the number of rows that have been read."""

    def __init__(self, file: Input) -> None:
        self._file = file
        with opened(self._file) as parquet:
            schema = parquet.schema_arrow
        unfit = [one.name for one in schema if pa.types.is_nested(one.type) or schema.get_field_index(one.name) < 0]
        self.sheet = Sheet.of(file, schema.names, None, unfit)
        types = [*schema.types, *(pa.string() for _ in self.sheet.partitions)]
        text, id, group, kept, _ = self.sheet.places
        self.kept_types = {name: _plain(types[place]) for name, place in kept.items()}
        for place in (text, id, group):
            if place is not None and (not is_text(types[place]) if place == text else pa.types.is_nested(types[place])):
                raise file.error(None, f"the column {self.sheet.names[place]!r} holds {types[place]}, not text")

    def blocks(self, position: Position, size: int) -> Blocks:
        (done,) = position or (0,)
        used = self.sheet.stored()
        names = [self.sheet.names[place] for place in used]
        with opened(self._file) as parquet:
            stored, total, row = self._file.size, parquet.metadata.num_rows, 0
            for number in range(parquet.num_row_groups):
                group = parquet.metadata.row_group(number)
                if row + group.num_rows <= done:
                    row += group.num_rows
                    continue
                count = min(_MOST_ROWS, max(1, size * group.num_rows // max(1, group.total_byte_size)))
                for rows in parquet.iter_batches(count, [number], names, use_threads=False):
                    row += len(rows)
                    if row > done:
                        batch = self._batch(dict(zip(used, map(rows.column, names), strict=True)), row - len(rows), row)
                        yield batch, Extent(rows.nbytes, (row,), stored * row // total)

    def _batch(self, cells: dict[int, Any], start: int, end: int) -> NoteBatch:
        text, id, group, kept, _ = self.sheet.places
        cells |= self.sheet.partition_cells(end - start)
        cells |= {kept[name]: cells[kept[name]].cast(kind) for name, kind in self.kept_types.items()}
        cells |= {place: as_text(cells[place]) for place in (id, group) if place is not None}
        rows = np.arange(start + 1, end + 1)
        read = [strings_of(cells[place]) for place in (text, id, group) if place is not None]
        broken = sorted({at for strings in read for at in _tables.rows_not_utf8(strings)})
        bad = [
            BadRow(at - before, f"{self._file.source()}: row {rows[at]} is not UTF-8 text")
            for before, at in enumerate(broken)
        ]
        if broken:
            sound = np.delete(np.arange(len(rows)), broken)
            cells, rows = {place: array.take(number_array(sound)) for place, array in cells.items()}, rows[sound]
        return self.sheet.batch(cells, rows, rows)._replace(bad=bad)


def _plain(kind: Any) -> Any:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.string() if kind in (pa.large_string(), pa.string_view()) else kind
