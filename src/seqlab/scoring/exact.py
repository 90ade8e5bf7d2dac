"""Exact matching, of a whole corpus at once. Labels on tokens never become Span objects."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab import schemes
from seqlab._core import columns
from seqlab.base.batching import chained
from seqlab.document import Document, Tokens
from seqlab.errors import DataError
from seqlab.schemes import OUTSIDE, PLAIN, Chunks, chunks_of
from seqlab.scoring.units import Matched, Pairs, Units, numbered

Reader = Callable[[Sequence[str], NDArray[np.uint32]], Chunks]
"""A function from labels and the ends of their sentences to chunks."""

Keys = list[NDArray[np.integer[Any]]]
Flags = NDArray[np.bool_]

_STRICT_PREFIXES = {"bio": "BI", "bioes": "BIMES", "bilou": "BILU", "plain": ""}


def strictly(scheme: str | None) -> Reader:
    """Reads labels as seqeval's strict mode does. With no scheme, their prefixes tell it."""
    if scheme is not None and (scheme := schemes.scheme_named(scheme)) not in _STRICT_PREFIXES:
        raise DataError("strict scoring takes the scheme bio, bioes or bilou; convert IOB1 to BIO first")

    def read(labels: Sequence[str], sentence_ends: NDArray[np.uint32]) -> Chunks:
        distinct = columns.number_values(labels)[0]
        used = scheme or schemes.scheme_of(distinct)
        for prefix, _ in schemes.parse_all(distinct):
            if prefix != OUTSIDE and prefix not in _STRICT_PREFIXES[used]:
                raise DataError(f"a label has the prefix {prefix}, which the scheme {used} lacks")
        return chunks_of(labels, sentence_ends, strict=used)

    return read


def as_conlleval(labels: Sequence[str], sentence_ends: NDArray[np.uint32]) -> Chunks:
    """Reads labels as conlleval does: within one type, a span starts only at B after B or I, and I or E after E."""
    distinct, codes = columns.number_values(labels)
    parsed = schemes.parse_all(distinct)
    prefixes = np.array([label.prefix for label in parsed], "U1").take(codes)
    opens = np.zeros(len(codes), np.bool_)
    for now, before in (("B", "BI"), ("IE", "E")):
        opens[1:] |= np.isin(prefixes[1:], list(now)) & np.isin(prefixes[:-1], list(before))
    respelled = [
        str(label if label.prefix in (OUTSIDE, PLAIN) else label._replace(prefix=prefix))
        for label in parsed
        for prefix in "IB"
    ]
    return chunks_of(columns.take(respelled, 2 * codes + opens), sentence_ends)


def match_exactly(pairs: Pairs, read: Reader = chunks_of, *, typed: bool = True) -> Matched:
    """Matches the spans that are equal, one to one."""
    shapes: dict[Any, int] = {(): 0}
    sides = [_units(side, read, shapes) for side in zip(*pairs, strict=True)]
    origins = np.cumsum([0, *(len(document.text) for document, _ in pairs)])
    types: dict[str, int] = {}
    keys = []
    for units, fragments in sides:
        keys.append([origins[units.document] + units.start, units.end, *[fragments] * (len(shapes) > 1)])
        if typed:
            keys[-1].append(numbered(units.labels, types))
    is_usual = all(len(starts) and (starts[1:] > starts[:-1]).all() for starts, *_ in keys)
    credits = (_paired_by_start if is_usual else _paired)(*keys)
    return Matched(*(units._replace(credit=credit) for (units, _), credit in zip(sides, credits, strict=True)))


def _paired_by_start(gold: Keys, predicted: Keys) -> list[Flags]:
    """Pairs rows as `_paired` does, where each side's first key rises, which spares the sorting."""
    partners = np.searchsorted(gold[0][:-1], predicted[0])
    correct = np.logical_and.reduce([ours[partners] == theirs for ours, theirs in zip(gold, predicted, strict=True)])
    found = np.zeros(len(gold[0]), np.bool_)
    found[partners[correct]] = True
    return [found, correct]


def _paired(gold: Keys, predicted: Keys) -> list[Flags]:
    """Flags, on each side, the rows that have an equal one of their own on the other."""
    keys, num_gold = [np.concatenate(pair) for pair in zip(gold, predicted, strict=True)], len(gold[0])
    order = np.lexsort(keys[::-1])  # stable, so a run of equal rows has its gold ones first
    is_new = np.ones(len(order) + 1, np.bool_)
    is_new[1:-1] = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    edges = np.flatnonzero(is_new)
    golds_before = np.concatenate([[0], np.cumsum(order < num_gold)])
    middles = edges[:-1] + np.diff(golds_before[edges])
    reach = np.minimum(middles - edges[:-1], edges[1:] - middles)
    run = np.cumsum(is_new[:-1]) - 1
    paired = np.empty(len(order), np.bool_)
    paired[order] = np.abs(np.arange(len(order)) + 0.5 - middles[run]) < reach[run]
    return np.split(paired, [num_gold])


def _units(documents: Sequence[Document], read: Reader, shapes: dict[Any, int]) -> tuple[Units, NDArray[np.intp]]:
    """The spans, and for each the number of its fragments among `shapes`."""
    labelled = {at: d.tokens for at, d in enumerate(documents) if d.tokens is not None and d.labels is not None}
    spans = [() if at in labelled else document.spans for at, document in enumerate(documents)]
    units = Units.of(spans)
    fragments = [span.fragments for span in itertools.chain.from_iterable(spans)]
    numbers = [shapes.setdefault(shape, len(shapes)) for shape in fragments] if any(fragments) else []
    if labelled and not units.labels:
        units = _spelled(labelled, read)
    elif labelled:
        both: Iterable[tuple[Any, Any]] = zip(units, _spelled(labelled, read), strict=True)
        units = Units._make(a + b if isinstance(a, list) else np.concatenate([a, b]) for a, b in both)
    padded = np.zeros(len(units.labels), np.intp)
    padded[: len(numbers)] = numbers
    return units, padded


def _spelled(labelled: dict[int, Tokens], read: Reader) -> Units:
    bounds, ends, _, written = zip(*labelled.values(), strict=True)
    for own, places in zip(written, bounds, strict=True):
        if len(own) != len(places):
            raise DataError(f"there are {len(places)} tokens but {len(own)} labels")
    labels = written[0] if len(written) == 1 else chained(written)
    origins = np.cumsum([0, *map(len, bounds)])
    first, stop, types = read(labels, np.concatenate(ends) + np.repeat(origins[:-1], list(map(len, ends))))
    document = np.repeat(list(labelled), np.diff(np.searchsorted(first, origins.astype(np.uint32))))
    starts, stops = (bounds[0] if len(bounds) == 1 else np.concatenate(bounds)).T
    return Units(document, starts[first], stops[stop - 1], types, np.zeros(len(types), np.bool_))
