"""A trained model that finds spans in text."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from seqlab._core import features as _features
from seqlab._core import tagger as _tagger
from seqlab.batching import batches, checked_threads
from seqlab.document import Document, Span, checked_documents
from seqlab.errors import DataError, ModelError
from seqlab.feature_sets import feature_set
from seqlab.files import StrPath
from seqlab.labels import LabelSet
from seqlab.models.file import Model, ModelSource, opening
from seqlab.tokenizer import Tokenizer

Token = str | Sequence[str]
"""A word, or a word and its further columns."""


class Tagger:
    """Made by `seqlab.train` or `seqlab.load`. It is immutable: threads can share it, and it can be pickled."""

    def __init__(self, model: Model) -> None:
        settings = model.settings
        if settings["kind"] != "tagger":
            raise ModelError("this model does not tag text")
        self._model = model
        self._labels = LabelSet.from_settings(settings)
        self._tokenizer = Tokenizer.from_dict(settings["tokenizer"])
        self._num_columns = int(settings["features"]["columns"])
        self._needs_columns = bool(settings["features"].get("needs_columns"))
        self._core = _tagger.Tagger(
            feature_set(settings["features"]),
            _features.Weights(len(self.labels), model.component("linear")),
            self._labels.core,
            self._tokenizer.core,
            model.tensors["tokenizer.unbroken"],
            self.labels,
            self.types,
        )

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that tokens get, such as `B-Disease`."""
        return self._labels.names

    @property
    def types(self) -> tuple[str, ...]:
        """The labels that spans get, such as `Disease`."""
        return self._labels.types

    @property
    def scheme(self) -> str:
        return self._labels.scheme

    @property
    def tokenizer(self) -> Tokenizer:
        return self._tokenizer

    def tag(self, text: str, *, confidence: bool = False) -> list[Span]:
        """The spans in `text`, in order. With `confidence`, each has the probability that it is exactly right."""
        return self._core.tag_texts((text,), 1, confidence)[0]

    def tag_many(
        self, texts: Iterable[str], *, threads: int = 1, confidence: bool = False
    ) -> Iterator[list[Span]]:
        """The spans of each text, lazily and in order."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes many texts; use tag for one")
        return itertools.chain.from_iterable(
            self._core.tag_texts(batch, threads, confidence)
            for batch in batches(texts, len, checked_threads(threads))
        )

    def tag_tokens(self, sentences: Iterable[Sequence[Token]], *, threads: int = 1) -> list[list[str]]:
        """A label for each token of sentences that are already split. A token may be a tuple of columns."""
        return self._core.tag_sentences(sentences, checked_threads(threads), self._check_width)

    def annotate(
        self, documents: Iterable[Document], *, threads: int = 1, confidence: bool = False
    ) -> list[Document]:
        """Copies of the documents that hold the predicted spans in place of their own."""
        return list(self.iter_annotate(documents, threads=threads, confidence=confidence))

    def iter_annotate(
        self, documents: Iterable[Document], *, threads: int = 1, confidence: bool = False
    ) -> Iterator[Document]:
        """As `annotate`, lazily."""
        sized = batches(
            checked_documents(documents), lambda document: len(document.text), checked_threads(threads)
        )
        return itertools.chain.from_iterable(self._annotate(batch, threads, confidence) for batch in sized)

    def _annotate(self, documents: Sequence[Document], threads: int, confidence: bool) -> Iterator[Document]:
        texts = tuple(document.text for document in documents if document.tokens is None)
        tables = [self._table(document) for document in documents if document.tokens is not None]
        found = iter(self._core.tag_texts(texts, threads, confidence))
        labelled = iter(self._core.tag_tables(tables, threads, confidence))
        for document in documents:
            if document.tokens is None:
                yield document.replace(spans=next(found))
                continue
            labels, confidences = next(labelled)
            tagged = document.with_labels(labels)
            if confidence:
                for span, probability in zip(tagged.spans, confidences, strict=True):
                    span.confidence = probability
            yield tagged

    def _table(self, document: Document) -> _features.Table:
        tokens = document.tokens
        assert tokens is not None
        try:
            self._check_width(1 + len(tokens.columns))
            columns = tokens.columns[: self._num_columns]
            return _features.Table(document.text, tokens.bounds, tokens.sentence_ends, columns, False)
        except DataError as error:
            raise DataError(f"{document.place}: {error}") from None

    def _check_width(self, width: int) -> None:
        # The built-in features are also trained on words alone. A template's are not.
        if width < 1 + self._num_columns and (width > 1 or self._needs_columns):
            raise DataError(
                f"the tokens have {width} columns, but the model reads {1 + self._num_columns}, the word included"
            )

    def save(self, path: StrPath) -> None:
        """Writes the model file. If that fails, a file that was at `path` is left as it was."""
        self._model.save(path)

    def to_bytes(self) -> bytes:
        """The content of the model file, which `seqlab.load` also takes."""
        return self._model.to_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<Tagger for {list(self.types)}>"


def load(source: ModelSource) -> Tagger:
    """Opens the model at a path or in bytes. Raises ModelError if it is damaged."""
    with opening(source) as model:
        return Tagger(model)
