"""From annotated documents to a tagger."""

from __future__ import annotations

import logging
from collections.abc import Iterable

import numpy as np

from seqlab import schemes
from seqlab._core import columns
from seqlab.batching import checked_threads
from seqlab.document import Document, checked_documents
from seqlab.errors import DataError
from seqlab.feature_sets import feature_set
from seqlab.features import Features
from seqlab.labels import GIVEN, LabelSet
from seqlab.learners import privacy
from seqlab.learners.corpus import Corpus, Numbers, gather
from seqlab.learners.estimator import Estimator
from seqlab.learners.registry import LEARNERS
from seqlab.learners.task import Task
from seqlab.models.file import Arrays, Model, named
from seqlab.tagger import Tagger
from seqlab.template import Template
from seqlab.tokenizer import Tokenizer

_log = logging.getLogger("seqlab")


def train(
    documents: Iterable[Document],
    *,
    learner: str | Estimator = "crf",
    features: Features | Template | None = None,
    scheme: str | None = None,
    tokenizer: Tokenizer | None = None,
    dev: Iterable[Document] | None = None,
    keep_rare: bool | Iterable[str] = False,
    threads: int = 1,
    seed: int = 0,
    progress: bool = False,
) -> Tagger:
    """Trains a tagger. The same documents, settings and seed give the same model, whatever the thread count.

    learner: "crf", or a `CRF` with settings of your own, on which training leaves `objective_` and `history_`.
    scheme: "bioes" (the default) or "bio". Labels with no scheme, such as parts of speech, stay as they are.
    tokenizer: by default the clinical one, adjusted to match any tokens that the documents came with.
    dev: held-out documents. Training stops when their F1 stops rising, and keeps the best weights.
    keep_rare: True turns the privacy rule off, for public text. A list of types keeps rare words inside their spans.
    """
    estimator = _estimator(learner)
    checked_threads(threads)
    documents = list(checked_documents(documents))
    tokenizer = tokenizer or Tokenizer.matching(documents)
    corpus = gather(documents, tokenizer)
    template = features if isinstance(features, Template) else None
    labels, codes = _labelled(corpus, scheme) if template is None else _as_given(corpus, scheme)
    keep_rare = privacy.checked_keep_rare(keep_rare, labels.types)
    groups = privacy.token_groups(documents, corpus, keep_rare)

    if isinstance(features, Template):
        for document in documents:
            if document.text.strip():
                features.check_width(
                    1 + len(document.tokens.columns if document.tokens else ()), document.place
                )
        described = features.settings(mask_numbers=keep_rare is not True)
    else:
        described = (Features() if features is None else features).settings(
            num_columns=len(corpus.tokens.columns), spaced=corpus.spaced, mask_numbers=keep_rare is not True
        )
    # Raw text has no further columns, so the model also learns each sentence without them.
    copies = 2 if described["columns"] and template is None else 1
    table = corpus.twice() if copies == 2 else corpus.table(described["columns"])
    dataset = feature_set(described).dataset(table, np.tile(groups, copies), threads)
    _log.info(
        "Training on %s documents: %s sentences, %s tokens, %s spans of %d types",
        *(
            f"{n:,}"
            for n in (len(documents), len(corpus.tokens.sentence_ends), len(codes), len(corpus.chunks.labels))
        ),
        len(labels.types),
    )
    if keep_rare is not True:
        privacy.log_dropped_keys(dataset)

    settings = {
        "kind": "tagger",
        **labels.settings(),
        "tokenizer": tokenizer.to_dict(),
        "features": described,
        "training": {**estimator._settings(), "keep_rare": keep_rare, "seed": int(seed)},
    }
    unbroken = named("tokenizer", {"unbroken": privacy.unbroken_contexts(corpus, table, groups)})

    def tagger_with(arrays: Arrays) -> Tagger:
        return Tagger(Model(settings, named("linear", arrays) | unbroken))

    task = Task(
        dataset,
        labels,
        np.tile(codes, copies),
        built_in=template is None,
        for_tagger=True,
        learn_transitions=template is None or template.has_transitions,
    )
    if dev is not None:
        from seqlab.scoring import evaluate

        held_out = list(checked_documents(dev))
        if not any(document.spans for document in held_out):
            raise DataError("the dev set has no spans to score")
        task = task._replace(
            dev_score=lambda arrays: (
                evaluate(held_out, tagger_with(arrays).annotate(held_out, threads=threads)).f1
            )
        )
    return tagger_with(estimator._solve(task, threads=threads, seed=seed, progress=progress))


def _estimator(learner: str | Estimator) -> Estimator:
    if isinstance(learner, str) and learner in LEARNERS:
        return LEARNERS[learner]()
    if not isinstance(learner, Estimator):
        raise ValueError(f"there is no learner {learner!r}; choose from {', '.join(LEARNERS)}")
    learner._check()
    return learner


def _labelled(corpus: Corpus, scheme: str | None) -> tuple[LabelSet, Numbers]:
    """The model's labels, and each token's number among them."""
    chunks = corpus.chunks
    if not chunks.labels:
        raise DataError("there is nothing to learn: the data has no spans; check its format and label column")
    scheme = _usual_scheme(corpus) if scheme is None else schemes.scheme_named(scheme)
    if scheme not in ("bio", "bioes", "plain"):
        raise DataError(f"a model cannot be trained with the scheme {scheme!r}; choose bio or bioes")
    names, codes = columns.number_values(schemes.encode(chunks, corpus.tokens.sentence_ends, scheme))
    labels = LabelSet.for_types(sorted(names if scheme == "plain" else set(chunks.labels)), scheme)
    numbers = {name: number for number, name in enumerate(labels.names)}
    return labels, np.array([numbers[name] for name in names], np.uint32)[codes]


def _as_given(corpus: Corpus, scheme: str | None) -> tuple[LabelSet, Numbers]:
    written = corpus.tokens.labels
    if written is None or scheme is not None:
        written = schemes.encode(corpus.chunks, corpus.tokens.sentence_ends, scheme or "bio")
    names, codes = columns.number_values(written)
    labels = LabelSet(sorted(names), GIVEN)
    return labels, np.array([labels.names.index(name) for name in names], np.uint32)[codes]


def _usual_scheme(corpus: Corpus) -> str:
    if corpus.tokens.labels is not None:
        is_plain = schemes.scheme_of(set(corpus.tokens.labels)) == "plain"
    else:
        is_plain = len(corpus.chunks.labels) == corpus.num_tokens
    return "plain" if is_plain else "bioes"
