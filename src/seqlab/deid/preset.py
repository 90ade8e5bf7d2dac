"""The preset "deid", which also trains on copies of the notes as other systems would have stored them.

A copy is in one letter case, and may have its line breaks lost or added. No change moves a character, so the spans stay
as they are.
"""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from seqlab.document import Document
from seqlab.patterns import IDENTIFIERS
from seqlab.training_set.data import TrainingSet
from seqlab.training_set.recipe import Preset

# More copies, or heavier ones, cost precision on notes that are in their usual style.
_EVERY, _WEIGHT = 3, 0.25
_WIDTHS = range(46, 96, 8)  # the tokeniser undoes any narrower wrapping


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
    """A copy of the document in another letter case and layout. The styles come round with `turn`."""
    text = (in_capitals, in_capitals, in_lower_case)[turn % 3](document.text)
    if turn % 4 < 2 and document.tokens is None:
        text = on_one_line(text) if turn % 4 else wrapped(text, _WIDTHS[turn % len(_WIDTHS)])
    return document.replace(text=text)


def with_restyled_copies(data: TrainingSet) -> TrainingSet:
    copies = {turn * _EVERY: restyled(document, turn) for turn, document in enumerate(data.documents[::_EVERY])}
    return data.with_copies(copies, np.concatenate([data.document_weights, data.document_weights[::_EVERY] * _WEIGHT]))


PRESET = Preset(
    "deid",
    "crf",
    {"window": 3, "patterns": IDENTIFIERS, "fields": True, "one_case": True, "sections": False, "context": False},
    {"crf": {"c2": 1.0, "label_weights": {"*": 60.0, "O": 5.0}}, "lstm": {"learning_rate": 0.004, "word_dropout": 0.3}},
    rule="cautious",
    augment=with_restyled_copies,
    is_sensitive=True,
    measures_recall=True,
)
