"""From annotated documents to a tagger."""

from __future__ import annotations

import copy
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from seqlab.base.batching import checked_threads
from seqlab.base.files import StrPath
from seqlab.document import Document, checked_documents
from seqlab.errors import DataError
from seqlab.features import Features
from seqlab.learners import privacy, slips, targets
from seqlab.learners.corpus import Corpus
from seqlab.learners.describing import describe, settled
from seqlab.learners.estimator import Estimator
from seqlab.learners.lesson import Lesson
from seqlab.learners.linear_training import train_linear
from seqlab.learners.lstm import LSTM
from seqlab.learners.partial import gather_partly_labelled
from seqlab.learners.presets import preset_for, preset_named
from seqlab.learners.registry import by_name, usual_learner
from seqlab.learners.restyling import with_restyled_copies
from seqlab.learners.start import Start
from seqlab.models import ensemble
from seqlab.tagger import Tagger
from seqlab.template import Template
from seqlab.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from seqlab.words.plain_text import Texts

_log = logging.getLogger("seqlab")


def train(
    documents: Iterable[Document],
    *,
    learner: str | Estimator | LSTM | None = None,
    features: Features | Template | None = None,
    unlabelled: Texts | None = None,
    preset: str | None = None,
    scheme: str | None = None,
    tokenizer: Tokenizer | None = None,
    dev: Iterable[Document] | None = None,
    weights: Iterable[float] | None = None,
    unknown_label: str | None = None,
    start: Tagger | StrPath | None = None,
    keep_rare: bool | Iterable[str] = False,
    dial: bool | None = None,
    threads: int = 1,
    seed: int = 0,
    progress: bool = False,
) -> Tagger:
    """Trains a tagger. The same documents, settings and seed give the same model, whatever the thread count
    (for the LSTM, at the same thread count).

    learner: "crf" (the default), "ssvm", "lstm", "perceptron", "passive-aggressive" or "arow"; or a `CRF`, `SSVM`,
        `LSTM` and so on with settings of your own, on which training leaves `history_`.
        With the built-in features alone, "crf" means `CRF(c2=0.25)`.
    features: options for the built-in features, or a `Template` in their place.
    unlabelled: plain text to learn about words from: one path, or texts, documents and `pathlib.Path`s.
    preset: "deid", to find identifiers; "tang2013" or "liu2017", for a paper's features and settings.
    scheme: "bioes" (the default) or "bio". Labels with no scheme, such as parts of speech, stay as they are,
        and so do all labels under a template unless a scheme is given.
    tokenizer: by default the clinical one, adjusted to match any tokens that the documents came with.
    dev: held-out documents. Training stops when their F1 stops rising, and keeps the best weights.
    weights: how much each document counts. The default is 1.
    unknown_label: tokens and spans with this label may have any label; the loss sums over them all.
    start: a tagger or its file, to train further. It is not changed. The features, scheme and tokeniser are
        its own, the data may bring new labels, and the penalties pull towards its weights.
    keep_rare: True turns the privacy rule off, for public text. A list of types keeps rare words inside their
        spans.
    dial: whether to measure the curve that `seqlab.deid.redact` needs, on `dev` or else on five more models. By
        default the preset "deid" does, and so does further training of a model that has one.

    Raises DataError if there is nothing to learn from, and ValueError for a setting that is wrong.

    >>> tagger = seqlab.train(seqlab.read("notes/"), learner="ssvm")
    >>> tagger.types
    ('problem', 'test', 'treatment')
    """
    checked_threads(threads)
    chosen = preset_named(preset)
    if isinstance(features, Template) and (unlabelled is not None or preset):
        raise ValueError("plain text and presets go with the built-in features, not with a template")
    if start is not None and any(given is not None for given in (features, scheme, tokenizer, unlabelled, preset)):
        raise ValueError("the features, scheme and tokeniser come from the model to start from; leave them out")
    base = start if start is None or isinstance(start, Tagger) else Tagger.load(start)
    if base is not None and ensemble.is_one(base._model):
        raise ValueError("an ensemble is not trained further; train its members, and join them again")
    if not isinstance(learner, Estimator | LSTM):
        learner = by_name(learner or usual_learner(preset, base), base or features, unlabelled is not None, preset)
    learner._check()
    earlier = None if base is None else Start(base)
    if earlier and isinstance(learner, LSTM) != bool(earlier.network):
        raise ValueError("an LSTM is trained further only by the learner lstm, and a linear model only by the others")
    layers = None
    if isinstance(learner, LSTM):
        layers, schedule = learner._settled(chosen.network, earlier.network if earlier else None, features)
    documents = list(checked_documents(documents))
    tokenizer = earlier.tokenizer if earlier else tokenizer or chosen.tokenizer_for(documents)
    corpus = gather_partly_labelled(documents, tokenizer, unknown_label)
    if not corpus.chunks.labels and earlier is None:
        raise DataError("there is nothing to learn: the data has no spans; check its format and label column")

    is_public = isinstance(keep_rare, bool | np.bool_) and bool(keep_rare)
    slips.check_columns(corpus, private=not is_public)
    if earlier is None and not isinstance(features, Template):
        features = settled(features or Features(), chosen, unlabelled is not None, documents, layers)
    described = describe(earlier or features, documents, corpus, layers, mask_numbers=not is_public)
    tables, vectors = earlier.tensors if earlier else {}, None
    if isinstance(features, Features) and (features.has_knowledge or unlabelled is not None):
        from seqlab.learners.knowledge import Job, gather_knowledge

        job = Job(documents, tokenizer, is_public, threads, seed, progress, layers)
        known, tables, vectors = gather_knowledge(features, unlabelled, job)
        described |= known
    labels, codes = targets.for_features(described, corpus, scheme, earlier.labels if earlier else None)
    keep_rare = privacy.checked_keep_rare(keep_rare, labels.types)
    lesson = Lesson(
        documents=documents,
        corpus=corpus,
        tokenizer=tokenizer,
        labels=labels,
        codes=codes,
        groups=privacy.token_groups(documents, corpus, keep_rare),
        keep_rare=keep_rare,
        weights=None if weights is None else _checked_weights(weights, corpus),
        unknown_label=unknown_label,
        preset="deid" if (redacts := preset_for(preset, base).redacts) else None,
        dev=None if dev is None else _checked_dev(dev, unknown_label),
        features=features,
        described=described,
        tables=tables,
        vectors=vectors,
        earlier=earlier,
        threads=threads,
        seed=seed,
        progress=progress,
    )
    _log_sizes(corpus, len(labels.types))

    def learn(by: Estimator | LSTM, given: Lesson) -> Tagger:
        taught = with_restyled_copies(given) if redacts else given
        if not isinstance(by, LSTM):
            return train_linear(by, taught)
        from seqlab.learners.lstm_training import train_network

        assert layers is not None
        return train_network(by, layers, schedule, taught)

    tagger = learn(learner, lesson)
    if not (redacts or (base is not None and base.curve is not None) if dial is None else dial):
        return tagger
    from seqlab.learners.dial import with_dial

    spare = copy.copy(learner)  # the history and the checkpoint are those of the model itself
    if isinstance(spare, LSTM):
        spare.checkpoint = None
    return with_dial(tagger, lesson, lambda fold: learn(spare, fold))


def _checked_weights(weights: Iterable[float], corpus: Corpus) -> NDArray[np.float64]:
    given = np.array(list(weights), np.float64)
    if given.shape != corpus.document_ends.shape:
        raise DataError(f"there are {len(corpus.document_ends)} documents but {given.size} weights")
    for index in np.flatnonzero(~((given >= 0) & (given < 1e30))):
        raise DataError(f"the weight of document {index} must be a finite number, 0 or more, not {given[index]}")
    if not corpus.for_sentences(given).astype(np.float32).any():
        raise DataError("there is nothing to learn: every document has the weight 0")
    return given


def _checked_dev(dev: Iterable[Document], unknown_label: str | None) -> list[Document]:
    held_out = list(checked_documents(dev))
    if not any(document.spans for document in held_out):
        raise DataError("the dev set has no spans to score")
    for document in held_out:
        if any(span.label == unknown_label for span in document.spans):
            raise DataError(f"{document.place} has unknown labels, but a dev set must be fully labelled")
    return held_out


def _log_sizes(corpus: Corpus, num_types: int) -> None:
    counted = (corpus.document_ends, corpus.tokens.sentence_ends, corpus.tokens.bounds, corpus.chunks.labels)
    _log.info(
        "Training on %s documents: %s sentences, %s tokens, %s spans of %d types",
        *(f"{len(items):,}" for items in counted),
        num_types,
    )
