"""CoNLL-U: ten tab-separated fields a token.

Only the word and the label are exposed, since the other fields give the label away. `meta["conllu"]` keeps
the document's `lines` for writing back, the `field` that the labels came from, and whether they were `plain`.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from seqlab import schemes
from seqlab.document import Document, Tokens
from seqlab.formats.fitting import BREAKS, NOT_IN_A_CELL, fitted, fitted_column, labelled_tokens, unbroken_words
from seqlab.formats.io.inputs import Input
from seqlab.formats.meta import kept_by
from seqlab.formats.registry import Reading, Writing
from seqlab.formats.tokens.token_rows import CellTable, Flags, Rows, tokens_of

_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_EMPTY = "_"
# The tags of Universal Dependencies 2, and version 1's CONJ.
_UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_UNIVERSAL = {*_UNIVERSAL_TAGS.split(), _EMPTY, schemes.OUTSIDE}
_SPANS_KEY = "NER"
"""The key in MISC that holds B and I labels, for which no field is meant."""
_NOT_A_TOKEN = re.compile(r"\d+[-.]\d+")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=(.*))?")
_GROUP = re.compile(r"^# *group *=(.*)$", re.MULTILINE)
_NOT_IN_A_LABEL = re.compile(f"[{BREAKS}|]|^ | $")


def read(file: Input, options: Reading) -> Iterator[Document]:
    content = file.normalised_text()
    if "\t" not in content:  # an editor has turned them into blanks
        content = re.sub(r"(?m)^\d.*", lambda row: "\t".join(row[0].split()), content)
    table = CellTable(content, tabs_only=True)
    rows, marks = _tokens_and_marks(table, file)
    field, labels = _labels(table, rows, options.label_column, file)
    words = table.texts(table.codes(1, rows))
    if "" in words:
        raise file.error(table.line(rows[words.index("")]), "the token has no word in its second field")
    paragraph = np.cumsum(np.diff(table.lines, prepend=np.uint32(0)) != 1)
    starts_sentence = np.diff(paragraph[rows], prepend=-1) != 0
    starts_sentence |= np.array(table.texts(table.codes(0, rows)), object) == "1"

    # A document starts with the comments of its first sentence, some of which may stand above the mark.
    after_token = np.append(0, rows + 1)[np.searchsorted(rows, marks)]
    starts = np.maximum(np.searchsorted(paragraph, paragraph[marks]), after_token).tolist()
    ids = [_NEW_DOCUMENT.match(mark) for mark in table.texts(table.codes(0, marks))]
    if len(rows) and (not starts or rows[0] < starts[0]):
        starts, ids = [0, *starts], [None, *ids]
    lines = content.split("\n")
    edges = [*np.searchsorted(rows, starts).tolist(), len(rows)]
    first_lines = [*table.lines[starts].tolist(), len(lines) + 1]
    plain = labels is None or schemes.scheme_of(set(labels)) == "plain"
    for number, mark in enumerate(ids):
        part = slice(edges[number], edges[number + 1])
        text, tokens = tokens_of(words[part], starts_sentence[part], (), labels and labels[part])
        own = "\n".join(map(str.rstrip, lines[first_lines[number] - 1 : first_lines[number + 1] - 1])).rstrip()
        group = _GROUP.search(own)
        yield Document(
            text,
            id=(mark and (mark[1] or "").strip()) or (file.name if len(ids) == 1 else f"{file.name}-{number + 1}"),
            group=(group and group[1].strip()) or None,
            meta={"conllu": {"lines": own, "field": field, "plain": plain}},
            tokens=tokens,
            source=file.source(first_lines[number]) if len(marks) else file.source(unmarked=True),
        )


def _tokens_and_marks(table: CellTable, file: Input) -> tuple[Rows, Rows]:
    codes = table.codes(0)
    firsts = table.distinct(codes)

    def rows_where(test: Callable[[str], object]) -> Flags:
        return table.among(codes, [code for code, first in firsts.items() if test(first)])

    is_comment, is_token = rows_where(lambda first: first[:1] == "#"), rows_where(str.isdecimal)
    is_sound = (is_token | rows_where(_NOT_A_TOKEN.fullmatch)) & (table.widths == len(_FIELDS))
    if len(faults := np.flatnonzero(~is_sound & ~is_comment)):
        raise file.error(
            table.line(faults[0]),
            "a CoNLL-U line is a # comment, or ten tab-separated fields with a number first",
        )
    return np.flatnonzero(is_token), np.flatnonzero(rows_where(_NEW_DOCUMENT.match))


def _labels(table: CellTable, rows: Rows, column: int | str | None, file: Input) -> tuple[str, list[str] | None]:
    """The field or key that holds the labels, and the labels unless they are all empty."""
    if column == "none":
        return "upos", None
    if column is None:
        filled = ((field, labels) for field in ("upos", _SPANS_KEY, "xpos") if (labels := _field(table, rows, field)))
        return next(filled, ("upos", None))
    if isinstance(column, int):
        field = _FIELDS[column] if -len(_FIELDS) <= column < len(_FIELDS) else "id"
    else:
        field = column.lower() if column.lower() in _FIELDS else column
    labels = None if field in _FIELDS[:2] else _field(table, rows, field)
    if labels is None and field not in _FIELDS[2:] and len(rows):
        raise file.error(
            None,
            f"the label column cannot be {column!r}; choose from {', '.join(_FIELDS[2:])} or a key in MISC",
        )
    return field, labels


def _field(table: CellTable, rows: Rows, field: str) -> list[str] | None:
    codes = table.codes(_FIELDS.index(field if field in _FIELDS else "misc"), rows)
    names = table.distinct(codes)
    if field not in _FIELDS:
        names = {code: _misc_items(misc).get(field, _EMPTY) for code, misc in names.items()}
    if set(names.values()) <= {_EMPTY, ""}:
        return None
    names = {code: schemes.OUTSIDE if name in (_EMPTY, "") else name for code, name in names.items()}
    return [names[code] for code in codes.tolist()]


def _misc_items(misc: str) -> dict[str, str]:
    return {key: value for key, _, value in (item.partition("=") for item in misc.split("|"))}


def meta_of_sentences(document: Document, chosen: Sequence[bool]) -> dict[str, Any]:
    """The meta of a document that keeps only the chosen sentences of this one."""
    if not (kept := kept_by("conllu", document)):
        return document.meta
    sentences = [block for block in kept.get("lines", "").split("\n\n") if re.search(r"(?m)^\d+\t", block)]
    lines = itertools.compress(sentences, chosen) if len(sentences) == len(chosen) else ()
    return document.meta | {"conllu": kept | {"lines": "\n\n".join(lines)}}


def render(document: Document, job: Writing) -> list[str]:
    tokens = labelled_tokens(document, job)
    if tokens.columns:
        job.losses.add("documents whose further columns conllu cannot hold", document)
    meta = kept_by("conllu", document)
    words = unbroken_words(document.text, tokens.bounds)
    lines = [line.split("\t") for line in meta.get("lines", "").split("\n")]
    rows = [fields for fields in lines if fields[0].isdecimal() and len(fields) == len(_FIELDS)]
    if [fields[1].strip(" ") for fields in rows] != words:
        if rows:
            job.losses.add("documents whose words changed, written without their other fields", document)
        lines, rows = _new_lines(fitted_column(words, document, job), tokens)

    if document.labels is not None or document.tokens is None or document.spans:
        labels = tokens.labels or ()
        field = meta.get("field", "upos")
        plain = schemes.scheme_of(set(labels)) == "plain"
        if plain != meta.get("plain", True):
            field = "upos" if plain else _SPANS_KEY
        upos = _FIELDS.index("upos")
        if field == "upos" and not _are_universal(labels) and _are_universal([fields[upos] for fields in rows]):
            field = "xpos"
        unfit = NOT_IN_A_CELL if field in _FIELDS else _NOT_IN_A_LABEL
        for fields, label in zip(rows, fitted_column(labels, document, job, unfit), strict=True):
            _set_label(fields, field, _EMPTY if plain and label == schemes.OUTSIDE else label)

    body = [line for line in map("\t".join, lines) if not _NEW_DOCUMENT.match(line) and not _GROUP.match(line)]
    return ["\n".join([*_heading(document, job), *body]).rstrip("\n") + "\n\n"]


def _are_universal(labels: Sequence[str]) -> bool:
    """Whether most labels are universal tags. A few prove nothing, since other sets share tags such as SYM."""
    return 2 * sum(label in _UNIVERSAL for label in labels) >= len(labels)


def _heading(document: Document, job: Writing) -> Iterator[str]:
    if job.number > 1 or document.source is None or not document.source.unmarked or not document.text:
        yield "# newdoc" + (f" id = {fitted(str(document.id), document, job)}" if document.id else "")
    if document.group is not None:
        yield f"# group = {fitted(str(document.group), document, job)}"


def _new_lines(words: Sequence[str], tokens: Tokens) -> tuple[list[list[str]], list[list[str]]]:
    """The fields of every line, and those of the tokens' lines alone."""
    touching = [*(tokens.bounds[1:, 0] == tokens.bounds[:-1, 1]).tolist(), False]
    lines: list[list[str]] = []
    rows: list[list[str]] = []
    for end in tokens.sentence_ends.tolist():
        sentence = range(len(rows), end)
        text = "".join(words[row] + " " * (not touching[row]) for row in sentence)
        new = [
            [str(number), words[row], *[_EMPTY] * 7, "SpaceAfter=No" if touching[row] else _EMPTY]
            for number, row in enumerate(sentence, 1)
        ]
        rows += new
        lines += [[f"# text = {text.rstrip()}"], *new, [""]]
    return lines, rows


def _set_label(fields: list[str], field: str, label: str) -> None:
    if field in _FIELDS:
        fields[_FIELDS.index(field)] = label
    else:
        others = [item for item in fields[-1].split("|") if item != _EMPTY and item.partition("=")[0] != field]
        fields[-1] = "|".join([*others, f"{field}={label}"])
