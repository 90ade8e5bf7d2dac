"""Copies of notes as other systems would have stored them: in one letter case, with line breaks lost or added.

No change moves a character, so the spans stay as they are.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable

import numpy as np

from seqlab.base.muffling import silenced
from seqlab.document import Document
from seqlab.document.groups import group_numbers
from seqlab.learners.lesson import Lesson

# More copies, or heavier ones, cost precision on notes that are in their usual style.
_EVERY, _WEIGHT = 3, 0.25
_WIDTHS = range(30, 80, 8)


def _cased(change: Callable[[str], str]) -> Callable[[str], str]:
    def in_one_case(text: str) -> str:
        whole = change(text)  # a few letters, such as ß, would become two
        return whole if len(whole) == len(text) else "".join(c if len(new := change(c)) > 1 else new for c in text)

    return in_one_case


in_capitals, in_lower_case = _cased(str.upper), _cased(str.lower)


def on_one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def wrapped(text: str, width: int) -> str:
    return re.sub(rf"(?=.{{{width + 1}}})(.{{1,{width}}}) ", "\\1\n", text)


def restyled(document: Document, turn: int) -> Document:
    """The styles come round in turn."""
    text = (in_capitals, in_capitals, in_lower_case)[turn % 3](document.text)
    if turn % 4 < 2 and document.tokens is None:
        text = on_one_line(text) if turn % 4 else wrapped(text, _WIDTHS[turn % len(_WIDTHS)])
    return document.replace(text=text)


def with_restyled_copies(lesson: Lesson) -> Lesson:
    """Under the privacy rule, each token of a copy counts for the group of the token that it was made from."""
    groups = group_numbers(lesson.documents)
    documents = [document.replace(group=str(group)) for document, group in zip(lesson.documents, groups, strict=True)]
    sources = [*range(len(documents)), *range(0, len(documents), _EVERY)]
    weights = np.ones(len(sources)) if lesson.weights is None else lesson.weights[sources]
    weights[len(documents) :] *= _WEIGHT
    documents += [restyled(document, turn) for turn, document in enumerate(documents[::_EVERY])]
    with silenced():
        wider = lesson.on(documents, weights)

    starts = np.cumsum([0, *(len(document.text) + 1 for document in documents)])
    shifts = np.repeat(starts[sources] - starts[:-1], wider.corpus.document_sizes)
    made_from = np.searchsorted(lesson.corpus.tokens.bounds[:, 0], wider.corpus.tokens.bounds[:, 0] + shifts, "right")
    return dataclasses.replace(wider, groups=lesson.groups[made_from - 1])
