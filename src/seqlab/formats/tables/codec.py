"""Tables for `seqlab.read` and `seqlab.write`: a document a row."""

from __future__ import annotations

import codecs
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from seqlab.base.file_writing import writing
from seqlab.base.paths import split_name
from seqlab.document import Document, document_batches
from seqlab.errors import DataError
from seqlab.formats.io.inputs import Input
from seqlab.formats.registry import Reading
from seqlab.formats.tables.blocks import BLOCK_BYTES
from seqlab.formats.tables.encoders import log_losses
from seqlab.formats.tables.notes import NoteBatch

if TYPE_CHECKING:
    from seqlab.formats.tables import csv_rows, parquet


class TableCodec:
    def __init__(self, format: str) -> None:
        self._format = format

    def reader(self, file: Input) -> csv_rows.DelimitedReader | parquet.ParquetReader:
        """Reads the names of the columns, and raises DataError if one that is wanted is missing."""
        from seqlab.formats.tables import csv_rows, parquet

        return parquet.ParquetReader(file) if self._format == "parquet" else csv_rows.DelimitedReader(file)

    def read(self, file: Input, options: Reading) -> Iterator[Document]:
        for block, _ in self.reader(file).blocks((), BLOCK_BYTES):
            batch = block.load().up_to_bad()
            yield from batch.documents()
            if batch.bad:
                raise DataError(batch.bad[0].message)

    def write(self, documents: Iterable[Document], path: str, encoding: str, group_name: str) -> None:
        from seqlab.formats.tables.table_encoders import Shape, table_encoder

        if codecs.lookup(encoding).name != "utf-8":
            raise DataError(f"a table is written as UTF-8, not as {encoding}")
        encoder = table_encoder(
            self._format, Shape(of_spans=False, group_name=group_name), split_name(path).compression
        )
        losses = Counter[str]()
        with writing(path, is_compressed=True) as stream, encoder.writer(stream) as write:
            for batch in document_batches(documents, 1):
                write(encoder.encode(NoteBatch(list(batch)), losses))
        log_losses(losses)
