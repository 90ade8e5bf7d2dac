"""Exact matching, of a whole corpus at once. Labels on tokens never become Span objects."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlab import schemes
from seqlab._core import columns
from seqlab.document import Document, Tokens
from seqlab.errors import DataError
from seqlab.schemes import OUTSIDE, PLAIN, Chunks, chunks_of
from seqlab.scoring.units import Matched, Pairs, Units

Reader = Callable[[Sequence[str], NDArray[np.uint32]], Chunks]
"""From labels and the ends of their sentences to spans."""

_STRICT_PREFIXES = {"bio": "BI", "bioes": "BIMES", "bilou": "BILU", "plain": ""}


def strictly(scheme: str | None) -> Reader:
    """As seqeval's strict mode reads labels. With no scheme, their prefixes tell it."""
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
    """Within one type, conlleval starts a span only at B after B or I, and at I or E after E."""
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
    """Each span matches once."""
    shapes: dict[Any, int] = {(): 0}
    (gold, gold_shapes), (predicted, predicted_shapes) = (
        _units(side, read, shapes) for side in zip(*pairs, strict=True)
    )
    origins = np.cumsum([0, *(len(document.text) for document, _ in pairs)])
    starts = np.concatenate([origins[side.document] + side.start for side in (gold, predicted)])
    ends = np.concatenate([gold.end, predicted.end])
    kinds = np.concatenate([gold_shapes, predicted_shapes])
    if typed:
        kinds += len(shapes) * columns.number_values(gold.labels + predicted.labels)[1].astype(np.intp)
    credit = _paired([kinds, ends, starts], len(gold.labels)).astype(np.float64)
    cut = len(gold.labels)
    return Matched(gold._replace(credit=credit[:cut]), predicted._replace(credit=credit[cut:]))


def _paired(keys: list[NDArray[np.intp]], num_gold: int) -> NDArray[np.bool_]:
    """Which rows have an equal one of their own on the other side. The gold rows come first."""
    order = np.lexsort(keys)  # stable, so a run of equal rows has its gold ones first
    is_new = np.ones(len(order) + 1, np.bool_)
    is_new[1:-1] = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    edges = np.flatnonzero(is_new)
    golds_before = np.concatenate([[0], np.cumsum(order < num_gold)])
    middles = edges[:-1] + np.diff(golds_before[edges])
    reach = np.minimum(middles - edges[:-1], edges[1:] - middles)
    run = np.cumsum(is_new[:-1]) - 1
    paired = np.empty(len(order), np.bool_)
    paired[order] = np.abs(np.arange(len(order)) + 0.5 - middles[run]) < reach[run]
    return paired


def _units(documents: Sequence[Document], read: Reader, shapes: dict[Any, int]) -> tuple[Units, NDArray[np.intp]]:
    """The spans, and for each the number of its fragments among `shapes`."""
    labelled = {at: d.tokens for at, d in enumerate(documents) if d.tokens is not None and d.labels is not None}
    spans = [() if at in labelled else document.spans for at, document in enumerate(documents)]
    units = Units.of(spans)
    fragments = [span.fragments for span in itertools.chain.from_iterable(spans)]
    numbers = [shapes.setdefault(shape, len(shapes)) for shape in fragments] if any(fragments) else []
    if labelled:
        both: Iterable[tuple[Any, Any]] = zip(units, _spelled(labelled, read), strict=True)
        units = Units._make(a + b if isinstance(a, list) else np.concatenate([a, b]) for a, b in both)
    return units, np.pad(np.array(numbers, np.intp), (0, len(units.labels) - len(numbers)))


def _spelled(labelled: dict[int, Tokens], read: Reader) -> Units:
    labels: list[str] = []
    for tokens in labelled.values():
        if len(tokens.labels or ()) != len(tokens.bounds):
            raise DataError(f"there are {len(tokens.bounds)} tokens but {len(tokens.labels or ())} labels")
        labels += tokens.labels or ()
    bounds, ends, _, _ = zip(*labelled.values(), strict=True)
    origins = np.cumsum([0, *map(len, bounds)])
    first, stop, types = read(labels, np.concatenate(ends) + np.repeat(origins[:-1], list(map(len, ends))))
    document = np.array(list(labelled), np.intp)[np.searchsorted(origins, first, side="right") - 1]
    starts, stops = np.concatenate(bounds).T
    return Units(document, starts[first].astype(np.intp), stops[stop - 1].astype(np.intp), types, np.zeros(len(types)))
