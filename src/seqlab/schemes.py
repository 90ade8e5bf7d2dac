"""Turns label sequences into spans and back: IOB1, BIO (IOB2), BIOES (BIESO), BILOU, and plain labels."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab._core import columns
from seqlab.errors import DataError
from seqlab.spans import Span, Tokens

OUTSIDE = "O"
PLAIN = ""
"""The role of a label with no prefix, such as a part of speech. It is a span of one token."""
UNTYPED = "_"
"""The type of bare B and I labels, as seqeval names it."""

# What a prefix says of its token: it begins, is inside, ends, or is the whole of a span.
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
# The prefixes of a span's first, inner and last tokens, and of a span of one token.
_PREFIXES = {"bio": "BIIB", "bioes": "BIES", "bilou": "BILU", "iob1": "IIII"}
_ALIASES = {"iob2": "bio", "iobes": "bioes", "bieso": "bioes"}
SCHEMES = (*_PREFIXES, "plain")


class Label(NamedTuple):
    """A label taken apart. `prefix` is one upper-case letter, OUTSIDE or PLAIN."""

    prefix: str
    type: str

    def __str__(self) -> str:
        if self.prefix == PLAIN:
            return self.type
        return self.prefix if self.prefix == OUTSIDE or self.type == UNTYPED else f"{self.prefix}-{self.type}"


class Chunks(NamedTuple):
    """Spans counted in tokens, in order and not overlapping."""

    first: NDArray[np.uint32]
    stop: NDArray[np.uint32]
    labels: list[str]


def scheme_named(name: str) -> str:
    """The member of SCHEMES that `name` stands for."""
    scheme = _ALIASES.get(name.lower(), name.lower())
    if scheme not in SCHEMES:
        raise DataError(f"there is no scheme {name!r}; choose from {', '.join(SCHEMES)}")
    return scheme


def parse(label: str, *, loosely: bool = False) -> Label:
    """Reads `B-X` and `O`; `loosely` also `b-X`, `B_X`, a bare `B` and `o`. Any other label is plain."""
    prefix, joint, kind = label[:1].upper() if loosely else label[:1], label[1:2], label[2:]
    if not label or (prefix == OUTSIDE and not joint):
        return Label(OUTSIDE, "")
    if prefix in _ROLES and kind and (joint == "-" or (loosely and joint == "_")):
        return Label(prefix, kind)
    return Label(label, UNTYPED) if loosely and label in _ROLES else Label(PLAIN, label)


def parse_all(labels: Collection[str]) -> list[Label]:
    """Reads a set of labels, loosely only if that makes a scheme of all: `S` or `e-mail` may be plain."""
    loose = [parse(label, loosely=True) for label in labels]
    bare = {label for label in labels if label in _ROLES}
    bare_are_prefixes = bare >= {"B", "E"} or bare >= {"B", "I"} or (bare & {"B", "I"} and bare != {*labels})
    if all(label.prefix != PLAIN for label in loose) and (bare_are_prefixes or not bare):
        return loose
    return [parse(label) for label in labels]


def scheme_of(labels: Collection[str]) -> str:
    """The scheme that a set of labels belongs to. A set cannot tell IOB1 from BIO, and gives "bio"."""
    prefixes = {label.prefix for label in parse_all(labels)}
    if PLAIN in prefixes and prefixes <= {PLAIN, OUTSIDE}:
        return "plain"
    return "bilou" if prefixes & {"L", "U"} else "bioes" if prefixes & {"E", "S", "M"} else "bio"


def chunks_of(labels: Sequence[str], sentence_ends: NDArray[np.uint32], *, strict: str | None = None) -> Chunks:
    """The spans that labels spell, as conlleval and seqeval read them: a stray I starts a span.

    With `strict` naming a scheme, only the spans that are well formed in it.
    """
    distinct, codes = columns.number_values(labels)
    parsed = parse_all(distinct)
    roles = [_ROLES.get(label.prefix, label.prefix or "S") for label in parsed]
    types = list(dict.fromkeys(label.type for label in parsed))
    number = {kind: index for index, kind in enumerate(types)}
    kinds = np.array([number[label.type] for label in parsed], np.uint32).take(codes)

    def has_role(wanted: str) -> NDArray[np.bool_]:
        return np.array([role in wanted for role in roles], np.bool_).take(codes)

    opens, closes, inside = has_role("BS"), has_role("ES"), has_role("BIES")
    cut = np.ones(len(codes) + 1, np.bool_)  # cut[t]: no span runs from token t - 1 into token t
    cut[1:-1] = (kinds[1:] != kinds[:-1]) | opens[1:] | closes[:-1]
    cut[sentence_ends] = True
    first, last = np.flatnonzero(cut[:-1] & inside), np.flatnonzero(cut[1:] & inside)
    if strict is not None:
        whole = opens[first] & closes[last] if strict in ("bioes", "bilou") else opens[first]
        first, last = first[whole], last[whole]
    return Chunks(first.astype(np.uint32), (last + 1).astype(np.uint32), columns.take(types, kinds[first]))


def spans_of(text: str, tokens: Tokens, *, strict: str | None = None) -> list[Span]:
    """The spans of `text` that the tokens' labels spell."""
    if tokens.labels is None:
        return []
    if len(tokens.labels) != len(tokens.bounds):
        raise DataError(f"there are {len(tokens.bounds)} tokens but {len(tokens.labels)} labels")
    first, stop, labels = chunks_of(tokens.labels, tokens.sentence_ends, strict=strict)
    places = np.column_stack((tokens.bounds[first, 0], tokens.bounds[stop - 1, 1]))
    return columns.make_spans(text, places, labels)


def encode(chunks: Chunks, sentence_ends: NDArray[np.uint32], scheme: str = "bio") -> list[str]:
    """A label for each token. "plain" gives every token of a span the span's own label."""
    scheme = scheme_named(scheme)
    first, stop = chunks.first.astype(np.intp), chunks.stop.astype(np.intp)
    types, kinds = columns.number_values(chunks.labels)
    prefixes = [PLAIN] * 5 if scheme == "plain" else [*_PREFIXES[scheme], "B"]
    names = [OUTSIDE, *(str(Label(prefix, kind)) for kind in types for prefix in prefixes)]
    begin, inner, end, single, touching = (1 + 5 * kinds.astype(np.intp) + role for role in range(5))

    steps = np.zeros(int(sentence_ends[-1]) + 1 if len(sentence_ends) else 1, np.intp)
    steps[first] += inner
    steps[stop] -= inner
    codes = np.cumsum(steps[:-1])
    codes[stop - 1] = end
    codes[first] = np.where(stop - first == 1, single, begin)
    if scheme == "iob1":
        touches = (first[1:] == stop[:-1]) & (kinds[1:] == kinds[:-1]) & ~np.isin(first[1:], sentence_ends)
        codes[first[1:][touches]] = touching[1:][touches]
    return columns.take(names, codes)


def convert(labels: Sequence[str], sentence_ends: NDArray[np.uint32], scheme: str | None) -> Sequence[str]:
    """The labels in another scheme. With no scheme that is BIO, but BIO and plain labels stay as they are."""
    if scheme is None:
        found = scheme_of(columns.number_values(labels)[0])
        if found == "plain" or (found == "bio" and not _is_iob1(labels, sentence_ends)):
            return labels
    return encode(chunks_of(labels, sentence_ends), sentence_ends, scheme or "bio")


def _is_iob1(labels: Sequence[str], sentence_ends: NDArray[np.uint32]) -> bool:
    opening = next((label for label in labels if label != OUTSIDE), OUTSIDE)
    return opening.startswith("I") and convert(labels, sentence_ends, "iob1") == list(labels)
