"""The columns that a table's path holds, as in `year=2024/mrn=007/part-0.parquet`. Spark and pyarrow write these."""

from __future__ import annotations

import os
from collections.abc import Sequence

from seqlab.formats.tables.columns import matching

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partitions_of(path: str, own: Sequence[str]) -> dict[str, str | None]:
    """Each one's value, which is text. A column of the file's `own` comes before a folder of the same name."""
    folders = [folder.partition("=") for folder in os.path.dirname(os.path.normpath(path)).split(os.sep)]
    values = {_unescaped(name): _unescaped(value) for name, equals, value in folders if name and equals}
    return {name: None if value == _NULL else value for name, value in values.items() if not matching(name, own)}


def _unescaped(text: str) -> str:
    from urllib.parse import unquote_to_bytes

    return unquote_to_bytes(os.fsencode(text)).decode(errors="backslashreplace")
