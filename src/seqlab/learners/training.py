"""From annotated documents to a tagger."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from seqlab.base.batching import checked_threads
from seqlab.base.paths import StrPath
from seqlab.document import Document, checked_documents
from seqlab.errors import DataError
from seqlab.features import Features
from seqlab.learners import privacy, slips, targets
from seqlab.learners.corpus import Corpus
from seqlab.learners.describing import prepared
from seqlab.learners.estimator import Estimator
from seqlab.learners.gathering import Gathering
from seqlab.learners.lesson import Lesson
from seqlab.learners.letters import with_scripts_of
from seqlab.learners.lstm import LSTM
from seqlab.learners.partial import gather_partly_labelled
from seqlab.learners.plan import Plan
from seqlab.learners.weights import checked_weights
from seqlab.tagger import Tagger, as_tagger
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
        Any gets a token for each letter of those scripts in the documents that need it, such as Thai.
    dev: held-out documents. Training stops when their F1 stops rising, and keeps the best weights.
    weights: how much each document counts. The default is 1.
    unknown_label: tokens and spans with this label may have any label; the loss sums over them all.
    start: a tagger or its file, to train further. It is not changed. The features, scheme and tokeniser are
        its own, the data may bring new labels, and the penalties pull towards its weights.
    keep_rare: True turns the privacy rule off, for public text. A list of types keeps rare words inside their
        spans.
    dial: whether to measure the curve that `seqlab.deid.redact` needs, on `dev` or else on five more models. By
        default the preset "deid" does, and so does further training of a model that has one.

    Raises DataError if there is nothing to learn from or the privacy rule would keep no word, and ValueError for a
    setting that is wrong.

    >>> tagger = seqlab.train(seqlab.read("notes/"), learner="ssvm")
    >>> tagger.types
    ('problem', 'test', 'treatment')
    """
    checked_threads(threads)
    _check_options(features, unlabelled, preset, scheme, tokenizer, start)
    plan = Plan.of(learner, features, unlabelled is not None, preset, None if start is None else as_tagger(start))
    earlier, documents = plan.earlier, list(checked_documents(documents))
    tokenizer = (
        earlier.tokenizer if earlier else with_scripts_of(tokenizer or plan.preset.tokenizer_for(documents), documents)
    )
    corpus = gather_partly_labelled(documents, tokenizer, unknown_label)
    if not corpus.chunks.labels and earlier is None:
        raise DataError("there is nothing to learn: the data has no spans; check its format and label column")
    is_public = isinstance(keep_rare, bool | np.bool_) and bool(keep_rare)
    slips.check_columns(corpus, private=not is_public)

    # Before the plain text is read, which can take minutes.
    if isinstance(features, Template):
        features.check_columns(documents)
    checked = None if weights is None else checked_weights(list(weights), corpus.document_sizes, "document")
    held_out = None if dev is None else _checked_dev(dev, unknown_label)
    is_template = earlier.is_template if earlier else isinstance(features, Template)
    labels, codes = targets.for_features(is_template, corpus, scheme, earlier.labels if earlier else None)
    keep_rare = privacy.checked_keep_rare(keep_rare, labels.types)
    groups = privacy.token_groups(documents, corpus, keep_rare)
    if not is_public:
        privacy.check_words_are_kept(corpus, groups, has_words_already=earlier is not None)

    gathering = Gathering(documents, tokenizer, is_public, threads, seed, progress, plan.layers)
    ready = prepared(earlier or features or Features(), plan.preset, unlabelled, corpus, gathering)
    if ready.described["mask_numbers"]:
        ready = ready.with_shared_numbers(privacy.shared_numbers(corpus, groups))
    lesson = Lesson(
        documents=documents,
        corpus=corpus,
        tokenizer=tokenizer,
        labels=labels,
        codes=codes,
        keep_rare=keep_rare,
        weights=checked,
        unknown_label=unknown_label,
        preset="deid" if plan.preset.redacts else None,
        dev=held_out,
        features=ready,
        groups=groups,
        earlier=earlier,
        threads=threads,
        seed=seed,
        progress=progress,
    )
    _log_sizes(corpus, len(labels.types))
    tagger = plan.learn(lesson)
    if not (plan.measures_dial if dial is None else dial):
        return tagger
    from seqlab.learners.dial import with_dial

    return with_dial(tagger, lesson, plan.spare().learn)


def _check_options(
    features: object, unlabelled: object, preset: object, scheme: object, tokenizer: object, start: object
) -> None:
    if not isinstance(features, Features | Template | None):
        raise TypeError(f"features must be Features(...) or Template.read(FILE), not {type(features).__name__}")
    if not isinstance(tokenizer, Tokenizer | None):
        raise TypeError(f"tokenizer must be Tokenizer(RULE), not {type(tokenizer).__name__}")
    if isinstance(features, Template) and (unlabelled is not None or preset):
        raise ValueError("plain text and presets go with the built-in features, not with a template")
    if start is not None and any(given is not None for given in (features, scheme, tokenizer, unlabelled, preset)):
        raise ValueError("the features, scheme and tokeniser come from the model to start from; leave them out")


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
        "Training (documents: %s, sentences: %s, tokens: %s, spans: %s, types: %d)",
        *(f"{len(items):,}" for items in counted),
        num_types,
    )
