"""Where a job's results go: straight to their place, or through parts."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from seqlab.base.file_writing import writing
from seqlab.base.paths import STANDARD_STREAM, names_a_folder, split_name
from seqlab.base.printing import printable
from seqlab.document import Document
from seqlab.errors import DataError
from seqlab.formats.io.inputs import Input
from seqlab.formats.records import jsonl
from seqlab.formats.registry import Format, Reading
from seqlab.formats.tables.encoders import Encoder, Write
from seqlab.formats.tables.json_lines import JsonLines
from seqlab.formats.tables.notes import NoteBatch
from seqlab.jobs.archive import Archive
from seqlab.jobs.parts import Parts
from seqlab.jobs.work import Work

_PART_NAME = re.compile(r"part-\d{6}\.(jsonl|csv|tsv|parquet)")


class Destination:
    """A destination that is one file, which its parts extend, so that nothing is written twice."""

    can_stream = True
    can_resume = True

    def __init__(self, path: str, encoder: Encoder) -> None:
        self.path = path
        self.encoder = self.part_encoder = encoder

    def write(self, contents: Iterator[Any]) -> None:
        """Writes everything at one go."""
        with writing(self.path, is_compressed=True) as stream, self.encoder.writer(stream) as write:
            for content in contents:
                write(content)
                stream.flush()

    @contextlib.contextmanager
    def part(self, parts: Parts) -> Iterator[Write]:
        with (
            parts.extending(parts.path("draft")) as stream,
            self.part_encoder.writer(stream, is_begun=parts.count > 0) as write,
        ):
            yield write

    def finish(self, parts: Parts) -> None:
        """Puts the output in place. A run may be killed in here, and the next then calls this again."""
        parts.put_in_place(parts.path("draft"), self.path)


class _AtOneGo(Destination):
    """A destination that holds too little to be worth saving in parts."""

    can_resume = False


class _OfFiles(Destination):
    """A destination in which each part is a file of its own."""

    def __init__(self, path: str, encoder: Encoder, extension: str) -> None:
        super().__init__(path, encoder)
        self._extension = extension

    def _name(self, number: int) -> str:
        return f"part-{number:06}.{self._extension}"

    @contextlib.contextmanager
    def part(self, parts: Parts) -> Iterator[Write]:
        with parts.extending(parts.path(self._name(parts.count))) as stream, self.encoder.writer(stream) as write:
            yield write


class _Joined(_OfFiles):
    def finish(self, parts: Parts) -> None:
        with writing(self.path) as stream:
            self.encoder.join([parts.path(self._name(number)) for number in range(parts.count)], stream)


class _Folder(_OfFiles):
    can_stream = False

    def finish(self, parts: Parts) -> None:
        names = [self._name(number) for number in range(parts.count)]
        for old in set(filter(_PART_NAME.fullmatch, os.listdir(self.path))) - set(names):
            os.unlink(os.path.join(self.path, old))
        for name in names:
            parts.put_in_place(parts.path(name), os.path.join(self.path, name))


class _Documents(Encoder):
    """An encoder that passes documents on, for the formats that only `seqlab.write` can write."""

    takes_columns = False

    def encode(self, batch: NoteBatch, losses: Counter[str]) -> Any:
        return batch.documents_with_kept()


class OfDocuments(Destination):
    """A format that is written a document at a time. Its parts are JSON Lines, which holds all of a document."""

    def __init__(self, path: str, write: Callable[[Iterator[Document]], None], can_resume: bool) -> None:
        super().__init__(path, JsonLines())
        self.encoder, self._write, self.can_resume = _Documents(), write, can_resume

    def write(self, contents: Iterator[Any]) -> None:
        def documents() -> Iterator[Document]:
            for content in contents:
                yield from content
                sys.stdout.flush()

        self._write(documents())

    def finish(self, parts: Parts) -> None:
        draft = Input(parts.path("draft"), "", "utf-8")
        self._write(document.replace(source=None) for document in jsonl.read(draft, Reading()))


def of_rows(path: str, format: Format, archive: Archive, work: Work, keep: tuple[str, ...]) -> Destination:
    """The destination for a format with a row for each note or span: JSON Lines, or a table."""
    compression = "" if names_a_folder(path) else split_name(path).compression
    if format.is_table:
        from seqlab.formats.tables.table_encoders import Shape, table_encoder

        has_groups = work.makes_groups or archive.may_have_groups(found_too=work.renames_groups)
        shape = Shape(work.of_spans, has_groups, work.confidence, work.attributes)
        taken = ["group", *shape.no_rows().schema.names]
        encoder = table_encoder(format.name, shape._replace(kept=archive.kept_types()), compression)
    else:
        encoder, taken = JsonLines(compression), ["id", "group", "text", "spans", "tokens", "meta"]
    if clash := [name for name in keep if name in taken]:
        raise DataError(f"the output has a column {clash[0]!r} of its own, so the input's cannot be kept")
    if format.name == "parquet" and path == STANDARD_STREAM and sys.stdout.isatty():
        raise DataError("Parquet is not for a terminal; name a file with -o")
    if format.name == "xlsx":
        if names_a_folder(path) or (path == STANDARD_STREAM and sys.stdout.isatty()):
            raise DataError("a workbook is written as one file; name it with -o")
        return _AtOneGo(path, encoder)
    if names_a_folder(path):
        _check_folder(path, archive)
        return _Folder(path, encoder, format.name)
    return Destination(path, encoder) if encoder.is_appendable else _Joined(path, encoder, format.name)


def _check_folder(path: str, archive: Archive) -> None:
    for name in sorted(os.listdir(path)) if os.path.isdir(path) else ():
        if not name.startswith(".") and not _PART_NAME.fullmatch(name):
            raise DataError(f"{printable(path)}: the folder holds other files; name a new or empty folder")
    if os.path.realpath(path) in {os.path.dirname(os.path.realpath(source)) for source in archive.paths}:
        raise DataError(f"writing to {printable(path)} would overwrite this command's input; choose another output")
