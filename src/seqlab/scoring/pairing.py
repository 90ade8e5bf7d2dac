"""Finds the predicted document that belongs to each gold one."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter

from seqlab.base.logging import logger
from seqlab.base.printing import abridged
from seqlab.document import Document, checked_documents, fully_labelled, words_of
from seqlab.errors import DataError
from seqlab.formats.relabelling import in_one_spelling, type_counts

MISSING = ("error", "skip", "empty")
"""The names that `missing=` takes."""


def pair_documents(
    gold: Iterable[Document], predicted: Iterable[Document], missing: str = "error", *, respells: bool = True
) -> list[tuple[Document, Document]]:
    """Pairs documents of the same text: by id where they can, else in order, as ids may be file names.

    respells: gives the predicted types the gold's spelling, as each side was given one of its own when it was read.
    """
    if missing not in MISSING:
        raise DataError(f"missing must be one of {', '.join(MISSING)}, not {missing!r}")
    given, predicted = list(checked_documents(gold)), list(checked_documents(predicted))
    gold = fully_labelled(given)
    if respells and any(document.source for document in gold):
        predicted = in_one_spelling(predicted, type_counts(predicted), types := type_counts(gold), types)
    if not gold and not predicted:
        raise DataError("there are no documents to score")
    if [(d.id, d.text) for d in gold] == [(d.id, d.text) for d in predicted]:
        return list(zip(gold, predicted, strict=True))
    by_id, gold, predicted = _pair_by(attrgetter("id", "text"), gold, predicted)
    by_text, gold, predicted = _pair_by(attrgetter("text"), gold, predicted)
    by_words, gold, predicted = _pair_by(_words, gold, predicted)
    unscored = {document.text for document in given if document.partly_labelled}
    predicted = [document for document in predicted if document.text not in unscored]
    pairs = by_id + by_text + [(ours, ours.with_labels(theirs.labels or ())) for ours, theirs in by_words]
    if not gold and not predicted:
        return pairs
    problem = f"gold and predicted hold different documents: {_differences(gold, predicted, missing)}"
    changed = ({document.id for document in gold} & {document.id for document in predicted}) - {None}
    if missing == "error" or changed or not pairs:
        raise DataError(problem)
    outcome = "left out" if missing == "skip" else "scored against no spans"
    logger.warning("%s. They are %s", problem, outcome)
    if missing == "empty":
        pairs += [(document, document.replace(spans=())) for document in gold]
        pairs += [(document.replace(spans=()), document) for document in predicted]
    return pairs


def _words(document: Document) -> Hashable:
    """The words of labelled tokens. Columns part them all by blanks, where CoNLL-U keeps the text as it was written."""
    if document.labels is None:
        return object()
    text, bounds = words_of(document)
    return tuple(text[start:end] for start, end in bounds.tolist())


def _pair_by(
    key: Callable[[Document], Hashable], gold: list[Document], predicted: list[Document]
) -> tuple[list[tuple[Document, Document]], list[Document], list[Document]]:
    """The pairs of documents with equal keys, then what is left of each side."""
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for index, document in enumerate(predicted):
        waiting[key(document)].append(index)
    pairs, alone = [], []
    for document in gold:
        if partners := waiting.get(key(document)):
            pairs.append((document, predicted[partners.popleft()]))
        else:
            alone.append(document)
    return pairs, alone, [predicted[index] for index in sorted(i for left in waiting.values() for i in left)]


def _differences(gold: list[Document], predicted: list[Document], policy: str) -> str:
    if len(gold) == len(predicted) == 1 and policy == "error":
        changed, missing, extra = [(gold[0], predicted[0])], list[Document](), list[Document]()
    else:
        changed, missing, extra = _pair_by(attrgetter("id"), gold, predicted)
    findings = {
        "with another text": [_first_difference(*pair) for pair in changed],
        "only in gold": [_name(document) for document in missing],
        "only in predicted": [_name(document) for document in extra],
    }
    return "; ".join(f"{len(names)} {what} ({abridged(names)})" for what, names in findings.items() if names)


def _name(document: Document) -> str:
    if document.source is None or document.id is None:
        return document.place
    return f"{document.id!r} in {document.place}"


def _first_difference(gold: Document, predicted: Document) -> str:
    unequal = (offset for offset, (a, b) in enumerate(zip(gold.text, predicted.text, strict=False)) if a != b)
    offset = next(unequal, min(len(gold.text), len(predicted.text)))
    where = f"character {offset}"
    if gold.tokens is not None:
        where += f", token {int((gold.tokens.bounds[:, 1] < offset).sum()) + 1}"
    if "".join(gold.text.split()) == "".join(predicted.text.split()):
        where += ", only in white space: convert gold to the predictions' format, or write these as jsonl"
    return f"{_name(gold)} and {_name(predicted)} differ from {where}"
