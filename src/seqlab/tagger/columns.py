"""Fits the token columns that a document came with to those that a model reads."""

from __future__ import annotations

from typing import NamedTuple

from seqlab._core import features as _features
from seqlab.document import Document
from seqlab.errors import DataError
from seqlab.models.labels import LabelSet


class ReadColumns(NamedTuple):
    further: int
    """How many the model reads after the word."""
    are_needed: bool
    """The built-in features are also trained on words alone. A template's are not."""
    normalizes_words: bool
    """A template takes the words as they are, as CRF++ does."""

    def check_width(self, width: int) -> None:
        if width < 1 + self.further and (width > 1 or self.are_needed):
            raise DataError(
                f"the tokens have {width} columns, but the model reads {1 + self.further}, the word included; "
                "if a file's last column is no label, read it with --label-column none"
            )

    def with_last(self, document: Document, labels: LabelSet) -> Document:
        """A file that lacks just one column, and ends in one that is not like the model's labels, has no labels."""
        tokens = document.tokens
        if tokens is None or tokens.labels is None or len(tokens.columns) + 1 != self.further:
            return document
        ours = {*labels.names, *labels.types}
        if 2 * sum(label in ours or label[2:] in ours for label in tokens.labels) >= len(tokens.labels):
            return document
        return document.replace(spans=(), tokens=tokens._replace(columns=(*tokens.columns, tokens.labels), labels=None))

    def table(self, document: Document) -> _features.Table:
        assert document.tokens is not None
        bounds, ends, columns, _ = document.tokens
        try:
            self.check_width(1 + len(columns))
            table = _features.Table(document.text, bounds, ends, columns[: self.further], False)
        except DataError as error:
            raise DataError(f"{document.place}: {error}") from None
        if self.normalizes_words:
            table.normalize_words()
        return table
