"""Catches data whose columns were mixed up, before its words become a model's labels."""

from __future__ import annotations

import logging
from collections import Counter

from seqlab.errors import DataError
from seqlab.learners.corpus import Corpus

_MANY_TYPES = 50
_SAMPLED = 200
_ADVICE = "check which column is the word and which the label (label_column=, --label-column)"

_log = logging.getLogger("seqlab")


def check_columns(corpus: Corpus, *, private: bool) -> None:
    """Labels are stored as they are, so under the privacy rule those that look like words are refused."""
    words = [corpus.text[start:end] for start, end in corpus.tokens.bounds[:_SAMPLED].tolist()]
    numbered = corpus.tokens.labels is not None and len(words) > 2 and all(map(str.isdecimal, words))
    counts = Counter(corpus.chunks.labels)
    mostly_once = 2 * sum(count == 1 for count in counts.values()) > len(counts)
    if mostly_once and (len(counts) > _MANY_TYPES or (numbered and len(counts) > 2)):
        fault = f"most of the {len(counts):,} types occur only once, so they may be words; {_ADVICE}"
        if private:
            raise DataError(f"{fault}. If the text is public, --keep-rare (keep_rare=True) trains all the same")
        _log.warning("%s", fault)
    elif numbered:
        _log.warning("the words are all numbers, and may be the rows' numbers; %s", _ADVICE)
