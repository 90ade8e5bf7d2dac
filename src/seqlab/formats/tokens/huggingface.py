"""Hugging Face's datasets, as JSON or Parquet: in each row a list of tokens, and their labels or labels' numbers.

A row is a sentence. So, like a column file, the file is one document that marks no others, unless rows have groups.
"""

from __future__ import annotations

import bisect
import contextlib
import itertools
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from seqlab._core import columns
from seqlab.document import Document, Tokens
from seqlab.document.groups import FoundGroup
from seqlab.formats.io.inputs import Input
from seqlab.formats.io.siblings import Siblings
from seqlab.formats.meta import is_list_of
from seqlab.formats.patients import found_patient, with_nested
from seqlab.formats.records import json_values
from seqlab.formats.records.jsonl import json_start
from seqlab.formats.registry import Head, Reading, format_named
from seqlab.formats.tables.columns import partitions_of
from seqlab.formats.tokens.token_rows import with_prefixes

_TOKEN_KEYS = ("tokens", "words")
_LABEL_KEYS = ("ner_tags", "tags", "labels", "ner")
_TOKEN_LIST = re.compile(r'"(tokens|words)":\s*\[\s*"')
_TAG_LIST = re.compile(r'"(tags|labels|ner)":\s*\[\s*(\d|"O"|"[BISU]-)')

Rows = Iterator[tuple[int, Any]]


class _Run:
    """The rows of one group, end to end. Rows that were kept would make each garbage collection longer."""

    def __init__(self, group: str | None) -> None:
        self.group = group
        self.words, self.labels = list[Any](), list[Any]()
        self.ends, self.lines = list[int](), list[int]()

    def line_of(self, items: list[Any], is_right: Callable[[Any], bool]) -> int:
        """The line of the first of the run's words or labels that is wrong."""
        return self.lines[bisect.bisect_right(self.ends, next(at for at, x in enumerate(items) if not is_right(x)))]


def claims(head: Head) -> bool:
    if json_start(head) is None or not _TOKEN_LIST.search(head.text):
        return False
    is_named = any(f'"{key}":' in head.text for key in ("ner_tags", head.options.label_column) if key)
    return is_named or '"text":' not in head.text or ('"spans":' not in head.text and bool(_TAG_LIST.search(head.text)))


def read(file: Input, options: Reading) -> Iterator[Document]:
    is_parquet = file.extension in format_named("parquet").extensions
    rows, info = _parquet(file) if is_parquet else (json_values.records(file), _info_beside(file))
    if (first := next(rows, None)) is None:
        return
    sample = first[1] if isinstance(first[1], dict) else {}
    own_words = next((key for key in _TOKEN_KEYS if key in sample), None)
    named = file.columns.settled({*with_nested(sample), *(["text"] if own_words else [])}.__contains__)
    words_key = named.text or own_words or _TOKEN_KEYS[0]
    label_key = _label_key(file, sample, words_key, options.label_column)
    if named.group and named.group not in with_nested(sample):
        raise file.error(first[0], f'there is no key "{named.group}"')
    if file.columns.group and not named.group:
        file.say_group_lacks(first[0])
    names = options.label_names or _names(info, label_key)
    runs = _runs(file, itertools.chain([first], rows), words_key, label_key, named.group)
    labels = iter(
        with_prefixes([label for run in runs for label in _labels(file, run, label_key, names)]) if label_key else ()
    )
    for number, run in enumerate(runs, 1):
        if not {*map(type, run.words)} <= {str} or "" in run.words:
            line = run.line_of(run.words, lambda word: isinstance(word, str) and word != "")
            raise file.error(line, "each token must be a string that is not empty")
        ends = np.array(run.ends, np.uint32)
        text, bounds = columns.join_words(run.words, ends)
        yield Document(
            text,
            id=file.name if len(runs) == 1 else f"{file.name}-{number}",
            group=run.group,
            tokens=Tokens(bounds, ends, (), list(itertools.islice(labels, len(run.words))) if label_key else None),
            source=file.source(unmarked=True) if run.group is None else file.source(run.lines[0]),
        )


def _runs(file: Input, rows: Rows, words_key: str, label_key: str | None, group_key: str | None) -> list[_Run]:
    runs = list[_Run]()
    for line, row in rows:
        if not isinstance(row, dict) or not isinstance(words := row.get(words_key), list):
            raise file.error(line, f'each row needs a list of strings, "{words_key}"')
        if label_key and not (isinstance(row.get(label_key), list) and len(row[label_key]) == len(words)):
            raise file.error(line, f'"{label_key}" must hold one label for each token')
        if not words:
            continue
        given = with_nested(row).get(group_key) if group_key else row.get("group")
        group = str(given) if given not in (None, "") else None if group_key else found_patient(row)
        if not runs or runs[-1].group != group:
            runs.append(_Run(group))
            if isinstance(group, FoundGroup):
                file.say_found(group.name)
        run = runs[-1]
        run.words += words
        run.labels += row[label_key] if label_key else ()
        run.ends.append(len(run.words))
        run.lines.append(line)
    return runs


def _label_key(file: Input, row: dict[str, Any], words_key: str, column: int | str | None) -> str | None:
    if column is not None:
        return None if column == "none" else str(column)
    lists = [key for key, value in row.items() if isinstance(value, list) and key != words_key]
    chosen = [key for key in _LABEL_KEYS if key in lists][:1] or lists
    if len(chosen) > 1:
        raise file.error(None, f"the labels may be any of {chosen}; name them (label_column=, --label-column)")
    return chosen[0] if chosen else None


def _labels(file: Input, run: _Run, key: str, names: tuple[str, ...] | None) -> list[str]:
    labels = run.labels
    kinds = {*map(type, labels)}
    if kinds <= {str}:
        return labels
    if names is None and kinds == {int}:
        raise file.error(
            None, f'"{key}" holds numbers; give their names in order (label_names=, --label-names O,B-PER,...)'
        )
    if names and kinds == {int} and min(labels) >= 0 and max(labels) < len(names):
        return columns.take(names, np.array(labels, np.uint32))
    kind, numbers = type(labels[0]), range(len(names or ()))
    line = run.line_of(
        labels, lambda label: type(label) is kind and (kind is str or (kind is int and label in numbers))
    )
    raise file.error(line, f"the labels must all be strings, or all numbers of the {len(numbers)} label names, from 0")


def _names(info: Any, key: str | None) -> tuple[str, ...] | None:
    """The names of the labels, from a dataset's description of its features."""
    with contextlib.suppress(LookupError, TypeError):
        described = info["features"][key]
        names = (described[0] if isinstance(described, list) else described["feature"])["names"]
        return tuple(names) if is_list_of(names, str) else None
    return None


def _info_beside(file: Input) -> Any:
    if file.is_pipe or not (path := Siblings().find(os.path.join(os.path.dirname(file.path), "dataset_info"), ".json")):
        return None
    return next((info for _, info in json_values.records(Input(path, "", "utf-8"))), None)


def _parquet(file: Input) -> tuple[Rows, Any]:
    from seqlab.formats.tables.parquet import opened

    with opened(file) as parquet:
        table = parquet.read(use_threads=False)
    described, partitions = None, partitions_of(file.path, table.schema.names)
    with contextlib.suppress(ValueError, RecursionError):
        described = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    with contextlib.suppress(ValueError):
        rows = (row | partitions for row in table.to_pylist()) if partitions else table.to_pylist()
        return enumerate(rows, 1), described.get("info") if isinstance(described, dict) else None
    raise file.encoding_error(None)
