"""A trained model that finds spans in text."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seqlab._core import tagger as _tagger
from seqlab.base.batching import batches, checked_threads, refuse_table
from seqlab.base.paths import StrPath
from seqlab.document import Document, Span
from seqlab.document.batches import document_batches
from seqlab.errors import ModelError
from seqlab.models import ensemble, linear
from seqlab.models.feature_sets import feature_set
from seqlab.models.file import Model, ModelSource, opening
from seqlab.models.labels import LabelSet
from seqlab.models.network import scorer_maker
from seqlab.models.recall import Curve
from seqlab.tagger.columns import ReadColumns
from seqlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from seqlab.chain.lattices import Labelling, Lattices, Pinned, RuledOut
    from seqlab.tagger.explanations import Explanation

Token = str | Sequence[str]
"""A word, or a word and its further columns."""


class Tagger:
    """Made by `seqlab.train` or `seqlab.load`. It is immutable, shareable by threads and picklable.

    Its methods raise TypeError for input of the wrong type, and DataError for tokens that lack a column that the
    model reads or for pinned labels that cannot hold. See docs/tagging.md.

    >>> tagger = seqlab.pretrained("en-disease-chemical")
    >>> tagger.tag("No history of asthma.")
    [Span(start=14, end=20, label='Disease', text='asthma')]
    >>> tagger.tag_tokens([["No", "history", "of", "asthma"]])
    [['O', 'O', 'O', 'S-Disease']]
    """

    def __init__(self, model: Model) -> None:
        settings = model.settings
        if settings["kind"] != "tagger":
            raise ModelError("this model is an estimator, which takes your own features and does not tag text")
        self._model = model
        self._labels = LabelSet.from_settings(settings)
        self._tokenizer = Tokenizer.from_dict(settings["tokenizer"])
        self._columns = ReadColumns(
            int(settings["features"]["columns"]),
            bool(settings["features"].get("needs_columns")),
            settings["features"]["kind"] != "template",
        )
        self._curve = Curve.from_dict(settings["recall"]) if "recall" in settings else None
        self._core = _tagger.Tagger(
            ensemble.scorer_maker(model, core_of)
            if ensemble.is_one(model)
            else scorer_maker(model, feature_set(model, core_of)),
            linear.for_tagging(model.component("linear"), len(self.labels)),
            self._labels.core,
            self._tokenizer.core,
            model.tensors["tokenizer.unbroken"],
            self.labels,
            self.types,
            bool(settings["features"].get("context")),
            self._columns.normalizes_words,
        )

    @classmethod
    def load(cls, source: ModelSource) -> Tagger:
        """Opens the model at a path or in bytes. Raises ModelError if it is damaged or is not a tagger."""
        with opening(source) as model:
            return cls(model)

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
        """How labels spell spans: "bioes", "bio", "plain" (each token is one) or "given" (as the data wrote them)."""
        return self._labels.scheme

    @property
    def tokenizer(self) -> Tokenizer:
        """The one that it was trained with, which splits the texts that it tags."""
        return self._tokenizer

    @property
    def curve(self) -> Curve | None:
        """Recall and precision at each setting of the dial that `seqlab.deid.redact` turns, if they were measured."""
        return self._curve

    @property
    def transitions(self) -> NDArray[np.float32]:
        """The learned scores [from, to] of `labels`. Those that the scheme forbids are never used."""
        return self._model.tensors["linear.transitions"].reshape(len(self.labels), -1).copy()

    def weights(self, attributes: Iterable[str]) -> NDArray[np.float32]:
        """[attribute, label] for a template's expanded attributes, such as `U02:rash`; zeros if unknown."""
        if self._model.settings["features"]["kind"] != "template":
            raise ModelError("only a model that was trained with a template has attributes")
        return linear.named_rows(self._model.component("linear"), attributes, len(self.labels))

    def tag(self, text: str, *, confidence: bool = False, pinned: Iterable[Span] = ()) -> list[Span]:
        """The spans in `text`, in order.

        confidence: gives each the probability that it is exactly right.
        pinned: spans that are already decided, and widen to token edges. The label "O" keeps all spans out.
        """
        if not (pinned := list(pinned)):
            return self._core.tag_texts((text,), 1, confidence)[0]
        from seqlab.tagger.pinned_spans import tag_around

        self._columns.check_width(1)
        return tag_around(self._core, self._labels, text, pinned, confidence)

    def explain(self, text: str) -> list[Explanation]:
        """For each span of `tag(text)`, what each feature gave it over its best rival. Each prints as a few lines."""
        from seqlab.tagger.explanations import explain

        return explain(self, text)

    def tag_many(self, texts: Iterable[str], *, threads: int = 1, confidence: bool = False) -> Iterator[list[Span]]:
        """The spans of each text, lazily and in order."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes many texts; use tag for one")
        refuse_table(texts, "tag_many")
        numbers = itertools.count()

        def size_of(text: str) -> int:
            number = next(numbers)
            if not isinstance(text, str):
                raise TypeError(f"text {number} must be a str, not {type(text).__name__}")
            return len(text)

        return itertools.chain.from_iterable(
            self._core.tag_texts(batch, threads, confidence)
            for batch in batches(texts, size_of, checked_threads(threads))
        )

    def tag_table(self, column: Any, *, threads: int = 1, confidence: bool = False) -> Any:
        """An Arrow table of the spans in an Arrow, pandas or Polars column: row, start, end, label and text.

        `row` is the place of the span's text in the column, from 0. A null has no spans.
        """
        from seqlab.tagger.tables import tag_table

        return tag_table(self, column, threads, confidence)

    def tag_tokens(
        self,
        sentences: Iterable[Sequence[Token]],
        *,
        pinned: Iterable[Pinned | None] | None = None,
        ruled_out: Iterable[RuledOut | None] | None = None,
        threads: int = 1,
    ) -> list[list[str]]:
        """A label for each token of sentences that are already split. A token may be a tuple of columns.

        pinned: for each sentence, `{position: the label that it must take}` or None.
        ruled_out: for each sentence, `{position: labels that it may not take}` or None.
        """
        if pinned is None and ruled_out is None:
            return self._core.tag_sentences(sentences, checked_threads(threads), self._columns.check_width)
        return self._lattices(sentences, pinned, ruled_out, checked_threads(threads)).best()

    def n_best(
        self,
        tokens: Sequence[Token],
        count: int,
        *,
        pinned: Pinned | None = None,
        ruled_out: RuledOut | None = None,
    ) -> list[Labelling]:
        """The `count` best labellings of one sentence, best first; fewer if no more are possible."""
        return self._lattice(tokens, pinned, ruled_out).n_best(count)[0]

    def marginals(
        self, tokens: Sequence[Token], *, pinned: Pinned | None = None, ruled_out: RuledOut | None = None
    ) -> NDArray[np.float32]:
        """The probability of each of `labels` at each token of one sentence: [token, label]."""
        return self._lattice(tokens, pinned, ruled_out).marginals()[0]

    def _lattice(self, tokens: Sequence[Token], pinned: Pinned | None, ruled_out: RuledOut | None) -> Lattices:
        return self._lattices(
            [tokens], None if pinned is None else [pinned], None if ruled_out is None else [ruled_out], 1
        )

    def _lattices(
        self,
        sentences: Iterable[Sequence[Token]],
        pinned: Iterable[Pinned | None] | None,
        ruled_out: Iterable[RuledOut | None] | None,
        threads: int,
    ) -> Lattices:
        from seqlab.chain.lattices import Lattices, shaped

        flat, sizes = self._core.score_sentences(sentences, self._columns.check_width)
        scored, nothing = iter(flat), np.zeros(0, np.float32)
        scores = shaped((next(scored) if size else (nothing, nothing) for size in sizes), len(self.labels))
        emissions, transitions = [pair[0] for pair in scores], [pair[1] for pair in scores]
        return Lattices(self.labels, emissions, transitions, pinned, ruled_out, threads)

    def annotate(self, documents: Iterable[Document], *, threads: int = 1, confidence: bool = False) -> list[Document]:
        """Copies of the documents that hold the predicted spans in place of their own."""
        return list(self.iter_annotate(documents, threads=threads, confidence=confidence))

    def iter_annotate(
        self, documents: Iterable[Document], *, threads: int = 1, confidence: bool = False
    ) -> Iterator[Document]:
        """As `annotate`, lazily."""
        sized = document_batches(documents, threads)
        return itertools.chain.from_iterable(self._annotate(batch, threads, confidence) for batch in sized)

    def _annotate(self, documents: Sequence[Document], threads: int, confidence: bool) -> Iterator[Document]:
        documents = [self._columns.with_last(document, self._labels) for document in documents]
        texts = tuple(document.text for document in documents if document.tokens is None)
        tables = [self._columns.table(document) for document in documents if document.tokens is not None]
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

    def save(self, path: StrPath) -> None:
        """Writes the model file. If that fails, a file that was at `path` is left as it was."""
        self._model.save(path)

    def to_bytes(self) -> bytes:
        """The content of the model file, which `seqlab.load` also takes."""
        return self._model.to_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger.load, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<Tagger for {list(self.types)}>"


def as_tagger(source: Tagger | StrPath) -> Tagger:
    return source if isinstance(source, Tagger) else Tagger.load(source)


def core_of(model: Model) -> _tagger.Tagger:
    return Tagger(model)._core
