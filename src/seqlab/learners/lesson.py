"""Training data that is ready for any learner, and the tagger that is made of what one learns."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab._core import features as _features
from seqlab.base.muffling import silenced
from seqlab.document import Document
from seqlab.document.groups import group_numbers
from seqlab.learners import privacy, targets
from seqlab.learners.corpus import Corpus, Numbers
from seqlab.learners.describing import Prepared
from seqlab.learners.partial import gather_partly_labelled
from seqlab.learners.start import Start
from seqlab.learners.task import Task
from seqlab.models.feature_sets import feature_set
from seqlab.models.file import Arrays, Model
from seqlab.models.labels import LabelSet
from seqlab.scoring import evaluate
from seqlab.tagger import Tagger, core_of
from seqlab.template import Template
from seqlab.text.tokenizer import Tokenizer


@dataclasses.dataclass
class Lesson:
    documents: Sequence[Document]
    corpus: Corpus
    tokenizer: Tokenizer
    labels: LabelSet
    codes: Numbers
    groups: Numbers
    """Each token's, for the privacy rule."""
    keep_rare: bool | list[str]
    weights: NDArray[np.float64] | None
    """Each document's."""
    unknown_label: str | None
    preset: str | None
    """Its name, if further training must go by it too."""
    dev: Sequence[Document] | None
    features: Prepared
    earlier: Start | None
    threads: int
    seed: int
    progress: bool

    @functools.cached_property
    def sentence_weights(self) -> NDArray[np.float32] | None:
        return None if self.weights is None else self.corpus.for_sentences(self.weights).astype(np.float32)

    def on(self, documents: Sequence[Document], weights: NDArray[np.float64] | None) -> Lesson:
        """The same labels, features and settings, for other documents."""
        corpus = gather_partly_labelled(documents, self.tokenizer, self.unknown_label)
        labels, codes = targets.for_features(self.features.is_template, corpus, None, self.labels)
        groups = privacy.token_groups(documents, corpus, self.keep_rare)
        return dataclasses.replace(
            self, documents=documents, corpus=corpus, labels=labels, codes=codes, groups=groups, weights=weights
        )

    def with_copies(self, copies: Mapping[int, Document], weights: NDArray[np.float64]) -> Lesson:
        """Adds changed copies of the documents with these numbers. No change may move a character.

        Under the privacy rule, each token of a copy counts for the group of the token that it was made from.
        """
        sources = [*range(len(self.documents)), *copies]
        groups = group_numbers(self.documents)
        documents = [
            document.replace(group=str(groups[source]))
            for source, document in zip(sources, [*self.documents, *copies.values()], strict=True)
        ]
        with silenced():
            wider = self.on(documents, weights)
        starts = np.cumsum([0, *(len(document.text) + 1 for document in documents)])
        shifts = np.repeat(starts[sources] - starts[:-1], wider.corpus.document_sizes)
        made_from = np.searchsorted(self.corpus.given_bounds[:, 0], wider.corpus.given_bounds[:, 0] + shifts, "right")
        return dataclasses.replace(wider, groups=self.groups[made_from - 1])

    @property
    def copies(self) -> int:
        """Raw text has no further columns, so the built-in features also learn each sentence without them."""
        reads_columns = self.features.described["columns"] and self.corpus.tokens.columns
        return 2 if reads_columns and not self.features.is_template else 1

    def table(self) -> _features.Table:
        """Not kept, since its copy of the text is large."""
        table = self.corpus.twice() if self.copies == 2 else self.corpus.table(self.features.described["columns"])
        if not self.corpus.spaced and not self.features.is_template:
            table.normalize_words()
        return table

    def task(self) -> Task:
        template = Template(self.features.described["template"]) if self.features.is_template else None
        features = feature_set(self.features.as_model(), core_of)
        return Task(
            features.dataset(self.table(), np.tile(self.groups, self.copies), self.threads),
            self.labels,
            np.tile(self.codes, self.copies),
            built_in=template is None,
            for_tagger=True,
            learn_transitions=template is None or template.has_transitions,
            sentence_weights=None if self.sentence_weights is None else np.tile(self.sentence_weights, self.copies),
            earlier=self.earlier.weights(self.labels) if self.earlier else None,
        )

    @functools.cached_property
    def _unbroken(self) -> NDArray[np.uint64]:
        return privacy.unbroken_contexts(self.corpus, self.groups)

    @functools.cached_property
    def _kept_rare(self) -> bool | list[str]:
        return self.earlier.keep_rare(self.keep_rare) if self.earlier else self.keep_rare

    def tagger(self, learned: Arrays, training: dict[str, Any], **more: Any) -> Tagger:
        """`learned` are named tensors. Its linear weights are added to those of `earlier`."""
        settings: dict[str, Any] = {
            "kind": "tagger",
            **self.labels.settings(),
            "tokenizer": self.tokenizer.to_dict(),
            "features": self.features.described,
            "training": {**training, "keep_rare": self._kept_rare, "seed": int(self.seed)},
            **more,
        }
        if self.preset:
            settings["training"]["preset"] = self.preset
        model = Model(settings, self.features.tables | learned | {"tokenizer.unbroken": self._unbroken})
        return Tagger(self.earlier.changed_by(model, self.labels) if self.earlier else model)

    def dev_score(self, tagger: Tagger) -> float:
        assert self.dev is not None
        return evaluate(self.dev, tagger.annotate(self.dev, threads=self.threads)).f1
