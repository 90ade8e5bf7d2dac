"""A template's features in the data files of CRFsuite and SVM^hmm. They hold even rare words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from seqlab._core import columns
from seqlab._core import features as _features
from seqlab.base.logging import logger
from seqlab.base.printing import printable
from seqlab.document import Document, checked_documents
from seqlab.errors import DataError
from seqlab.template import Template
from seqlab.text.tokenizer import Tokenizer
from seqlab.training_set.corpus import Corpus, gather
from seqlab.training_set.targets import given_labels

_SENTENCES_AT_A_TIME = 64


def crfsuite_file(
    documents: Iterable[Document],
    template: Template,
    *,
    training: Iterable[Document] | None = None,
    scheme: str | None = None,
) -> Iterator[bytes]:
    """The file's content, in pieces. Raw text is split as it would be for a model trained on `training`."""
    _check(template, "CRFsuite")
    for line in template.token_lines:
        if "\t" in str(line):
            raise template.error(line.number, "CRFsuite's attributes cannot hold a tab")
    corpus, _ = _corpora(documents, training, template)
    labels = given_labels(corpus, scheme)
    for label in dict.fromkeys(labels):
        if label.startswith("@"):
            raise DataError(f"CRFsuite takes the label {label!r} for a declaration; relabel it without the @")
    table = corpus.table(template.num_columns, labels)
    return _pieces(partial(template.core(mask_numbers=False).crfsuite_rows, table), corpus)


def svmhmm_file(
    documents: Iterable[Document],
    template: Template,
    *,
    training: Iterable[Document] | None = None,
    scheme: str | None = None,
) -> Iterator[bytes]:
    """The file's content, in pieces. Attributes and labels are numbered from 1, as they first come.

    For a test file, `training` gives the numbers. Attributes that it lacks are left out, and labels become 0.
    """
    _check(template, "SVM^hmm")
    corpus, numbered = _corpora(documents, training, template)
    names, _ = columns.number_values(given_labels(numbered, scheme))
    numbers = {name: str(number) for number, name in enumerate(names, 1)}
    logger.info("The labels, from 1: %s", " ".join(map(printable, names)))
    labels = given_labels(corpus, scheme)
    if unseen := sorted(set(labels) - set(names)):
        logger.warning("Labels that the training data lacks are written as 0: %s", " ".join(map(printable, unseen)))

    writer = _features.SvmHmmRows(template.core(mask_numbers=False), numbered.table(template.num_columns))
    table = corpus.table(template.num_columns, [numbers.get(label, "0") for label in labels])
    return _pieces(partial(writer.rows, table), corpus)


def _check(template: Template, tool: str) -> None:
    for line in template.transition_feature_lines:
        raise template.error(line.number, f"{tool}'s files cannot hold a B line with cells; remove it")
    if not template.has_transitions:
        logger.warning("The template has no B line, but %s learns transitions all the same", tool)


def _corpora(
    documents: Iterable[Document], training: Iterable[Document] | None, template: Template
) -> tuple[Corpus, Corpus]:
    """The corpus to write and the one to train on, which may be the same."""
    parts = [list(checked_documents(part)) for part in (documents, training) if part is not None]
    for part in parts:
        template.check_columns(part)
    tokenizer = Tokenizer.matching(parts[-1])
    corpora = [gather(part, tokenizer) for part in parts]
    return corpora[0], corpora[-1]


def _pieces(rows: Callable[[int, int], str], corpus: Corpus) -> Iterator[bytes]:
    count = len(corpus.tokens.sentence_ends)
    for first in range(0, count, _SENTENCES_AT_A_TIME):
        yield rows(first, min(first + _SENTENCES_AT_A_TIME, count)).encode(errors="backslashreplace")
