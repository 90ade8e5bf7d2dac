"""The UMLS Metathesaurus: each name in MRCONSO.RRF with its concept, and that concept's types from MRSTY.RRF."""

from __future__ import annotations

import os
from collections.abc import Iterator

from seqlab.base.paths import split_name
from seqlab.document import Source
from seqlab.errors import DataError
from seqlab.words import word_files

_NAMES, _TYPES = "mrconso", "mrsty"
_TEXT, _SUPPRESSED = 14, 16


def _table_name(path: str) -> str | None:
    stem, extension, _ = split_name(os.path.basename(path))
    return stem.lower() if extension == ".rrf" and stem.lower() in (_NAMES, _TYPES) else None


def is_part(path: str) -> bool:
    return os.path.isdir(path) or _table_name(path) is not None


def folder_of(path: str) -> str:
    return os.path.realpath(path if os.path.isdir(path) else os.path.dirname(path))


def tables_beside(path: str) -> dict[str, str]:
    folder = folder_of(path)
    names = sorted(os.listdir(folder), reverse=True)  # so that a plain file wins over a compressed one
    return {table: os.path.join(folder, name) for name in names if (table := _table_name(name))}


def read(path: str, encoding: str) -> Iterator[tuple[str, str, int]]:
    """Each name that is not suppressed, its semantic types and its concept's number."""
    tables = tables_beside(path)
    if _NAMES not in tables or _TYPES not in tables:
        raise DataError(f"{Source(path)}: UMLS needs MRCONSO.RRF and MRSTY.RRF in one folder")
    # Millions of concepts have a few hundred sets of types, so they share those strings.
    types, shared = dict[int, str](), dict[str, str]()
    for concept, fields in _rows(tables[_TYPES], encoding, 4):
        joined = " ".join(sorted({*types.get(concept, "").split(), fields[1]}))
        types[concept] = shared.setdefault(joined, joined)
    for concept, fields in _rows(tables[_NAMES], encoding, _SUPPRESSED + 1):
        if fields[_SUPPRESSED] in ("N", "n", ""):
            yield fields[_TEXT], types.get(concept, ""), concept


def _rows(path: str, encoding: str, width: int) -> Iterator[tuple[int, list[str]]]:
    file = word_files.opened(path, encoding, "--terms-encoding")
    for number, line in file.lines():
        fields = line.split("|")
        if len(fields) >= width and fields[0][1:].isdecimal() and len(fields[0]) < 10:
            yield int(fields[0][1:]) + 1, fields
        elif line.strip():
            raise file.error(
                number, f"a row must be a concept such as C0000001 and {width - 1} more fields, parted by |"
            )
