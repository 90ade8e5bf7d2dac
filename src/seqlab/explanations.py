"""Which features decided a span."""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqlab import chain
from seqlab._core import features as _features
from seqlab.document import Span
from seqlab.lattices import shaped
from seqlab.models import linear
from seqlab.pinned_spans import ScoredSentence

if TYPE_CHECKING:
    from seqlab.tagger import Tagger

_SHOWN = 8


class Reason(NamedTuple):
    feature: str
    token: str
    """The word that the feature reads, or else the one that it labels."""
    weight: float
    """What it adds to the margin."""


class Explanation(NamedTuple):
    """Why the best labelling of a sentence beat the best one that lacks this span."""

    span: Span
    margin: float
    """Between their scores. The reasons' weights add up to it."""
    rivals: list[Span]
    """What that other labelling has in the span's place."""
    reasons: list[Reason]
    """The strongest first."""

    def __str__(self) -> str:
        def shown(span: Span) -> str:
            return f"{span.text!r} as {span.label!r}"

        rival = ", ".join(map(shown, self.rivals)) or "no span"
        lines = [
            f"  {weight:+6.2f}  {feature!r:.80}{f' at {token!r}' * bool(token)}"
            for feature, token, weight in self.reasons
        ]
        return "\n".join([f"{shown(self.span)} beats {rival} by {self.margin:.2f}", *lines[:_SHOWN]])


def explain(tagger: Tagger, text: str) -> list[Explanation]:
    spans, core, size = tagger.tag(text, confidence=True), tagger._core, len(tagger.labels)
    flat_bounds, ends = core.split(text)
    bounds, starts = flat_bounds.reshape(-1, 2), [0, *ends.tolist()]
    table = _features.Table(text, bounds, ends, (), True)
    firsts = np.searchsorted(bounds[:, 0], [span.start for span in spans]).tolist()
    stops = np.searchsorted(bounds[:, 0], [span.end for span in spans]).tolist()
    sentences = np.searchsorted(ends, firsts, side="right").tolist()
    scores = shaped(core.score_table(table), size)
    features = _Features(tagger, table, [text[start:end] for start, end in bounds.tolist()], starts, set(sentences))

    explanations = []
    for span, first, stop, number in zip(spans, firsts, stops, sentences, strict=True):
        start, (emissions, transitions) = starts[number], scores[number]
        sentence, chunk = (
            ScoredSentence.of(tagger._labels, emissions, transitions),
            (first - start, stop - start, span.label),
        )
        best, *others = _best_with_and_without(sentence, chunk)
        rival = others[0] if others else best
        reasons = features.differences(number, best.labels, rival.labels)
        margin = float(best.score - rival.score)
        reasons.append(Reason("the labels' order", "", margin - sum(reason.weight for reason in reasons)))
        rivals = [
            Span(left := int(bounds[start + a, 0]), right := int(bounds[start + b - 1, 1]), kind, text=text[left:right])
            for a, b, kind in sentence.chunks(rival.labels)
            if others and a < chunk[1] and b > chunk[0]
        ]
        explanations.append(Explanation(span, margin, rivals, sorted(reasons, key=lambda reason: -abs(reason.weight))))
    return explanations


def _best_with_and_without(sentence: ScoredSentence, chunk: tuple[int, int, str]) -> list[chain.Path]:
    """The best path, and then the best that lacks the chunk, if any does."""
    paths = [chain.viterbi(sentence.emissions, sentence.transitions)]
    rivals = []
    for variant in sentence.without_span(*chunk):
        try:
            rivals.append(chain.viterbi(variant.emissions, variant.transitions))
        except ValueError:  # it leaves no path
            continue
    return paths + sorted(rivals, key=lambda path: -path.score)[:1]


class _Features:
    """The features of some sentences, by name."""

    def __init__(
        self, tagger: Tagger, table: _features.Table, words: list[str], starts: list[int], wanted: set[int]
    ) -> None:
        self._arrays, self._size = tagger._model.component("linear"), len(tagger.labels)
        self._words, self._starts = words, starts
        self._names = _source_names(tagger._model.settings["features"])
        self._firings = tagger._core.firings(table, [number in wanted for number in range(len(starts) - 1)])
        self._context = defaultdict(list)
        for row, name in tagger._core.context_features(table):
            self._context[row].append(name)

    def differences(self, sentence: int, best: Any, rival: Any) -> list[Reason]:
        """What each feature gives the one path beyond the other."""
        start, end = self._starts[sentence : sentence + 2]
        differing = set(np.flatnonzero(best != rival).tolist())
        found = []
        for t, source, offset, key, value in self._firings[sentence]:
            if t in differing:
                inside = start <= start + t + offset < end
                name = (self._names[source] if inside else "sentence edge") + f"[{offset:+}]" * bool(offset)
                found.append((t, name, start + t + offset * inside, key, value))
        for t in differing:
            names = self._context[start + t]
            keys = _features.attribute_keys(names).tolist()
            found += [(t, f"context: {name}", start + t, key, 1.0) for name, key in zip(names, keys, strict=True)]
        rows = linear.rows(self._arrays, np.array([key for *_, key, _ in found], np.uint64), self._size)
        sums: dict[tuple[str, int], float] = defaultdict(float)
        for (t, name, place, _, value), row in zip(found, rows, strict=True):
            sums[name, place] += value * float(row[best[t]] - row[rival[t]])
        return [Reason(name, self._words[place], weight) for (name, place), weight in sums.items() if weight]


def _source_names(described: dict[str, Any]) -> list[str]:
    if described["kind"] == "template":
        return [line for line in described["template"].split("\n") if line.startswith("U")]
    return list(
        itertools.chain(
            (f"{kind}{size or ''}" for kind, size, _ in described["words"]),
            (name for name, _ in described["tables"]),
            (
                " ".join(view + f"[{offset:+}]" * bool(offset) for view, offset in parts)
                for parts in described["conjunctions"]
            ),
        )
    )
