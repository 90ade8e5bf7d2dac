"""Which features decided a span."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqlab import chain
from seqlab._core import features as _features
from seqlab.chain.lattices import Scores, shaped
from seqlab.document import Span
from seqlab.models import ensemble, linear
from seqlab.models.labels import LabelSet
from seqlab.tagger.pinned_spans import ScoredSentence

if TYPE_CHECKING:
    from seqlab.tagger import Tagger

_SHOWN = 8
_REACH = 40  # tokens; further from the span a rival keeps the best labels, so that a long sentence costs no more


class Reason(NamedTuple):
    """One feature's share of an explanation."""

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
    bounds, ends, normalized, places = core.read(text)
    starts = [0, *ends.tolist()]
    table = _features.Table(normalized, places, ends, (), True)
    firsts = np.searchsorted(bounds[:, 0], [span.start for span in spans]).tolist()
    stops = np.searchsorted(bounds[:, 0], [span.end for span in spans]).tolist()
    sentences = np.searchsorted(ends, firsts, side="right").tolist()
    scores = shaped(core.score_table(table), size)
    features = _Features(tagger, table, [text[start:end] for start, end in bounds.tolist()], starts, set(sentences))

    best_paths = {number: chain.viterbi(*scores[number]).labels for number in set(sentences)}

    rest = "the members together" if ensemble.is_one(tagger._model) else "the labels' order"
    explanations = []
    for span, first, stop, number in zip(spans, firsts, stops, sentences, strict=True):
        start, end = max(first - _REACH, starts[number]), min(stop + _REACH, starts[number + 1])
        part = _part(tagger._labels, scores[number], best_paths[number], start - starts[number], end - starts[number])
        best, *others = _best_with_and_without(part, (first - start, stop - start, span.label))
        rival = others[0] if others else best
        reasons = features.differences(number, start, best.labels, rival.labels, part.emissions)
        margin = float(best.score - rival.score)
        reasons.append(Reason(rest, "", margin - sum(reason.weight for reason in reasons)))
        rivals = [
            Span(left := int(bounds[start + a, 0]), right := int(bounds[start + b - 1, 1]), kind, text=text[left:right])
            for a, b, kind in part.chunks(rival.labels)
            if others and start + a < stop and start + b > first
        ]
        explanations.append(Explanation(span, margin, rivals, sorted(reasons, key=lambda reason: -abs(reason.weight))))
    return explanations


def _part(labels: LabelSet, scores: Sequence[Scores], path: Any, first: int, stop: int) -> ScoredSentence:
    """These tokens of a sentence, with the path's labels pinned where they were cut from it."""
    emissions, transitions = scores
    part = emissions[first:stop].copy()
    for place, is_cut in ((first, first > 0), (stop - 1, stop < len(emissions))):
        part[place - first, is_cut & (np.arange(part.shape[1]) != path[place])] = -np.inf
    return ScoredSentence.of(labels, part, transitions if transitions.ndim == 2 else transitions[first : stop - 1])


def _best_with_and_without(sentence: ScoredSentence, chunk: tuple[int, int, str]) -> list[chain.Path]:
    """The best path, and then the best that lacks the chunk, if any does."""
    return [
        chain.viterbi(each.emissions, each.transitions) for each in (sentence, sentence.without_span(*chunk)) if each
    ]


class _Features:
    """The features of some sentences, by name."""

    def __init__(
        self, tagger: Tagger, table: _features.Table, words: list[str], starts: list[int], wanted: set[int]
    ) -> None:
        self._arrays, self._size = tagger._model.component("linear"), len(tagger.labels)
        self._words, self._starts = words, starts
        self._has_network = "network" in tagger._model.settings
        self._names = _source_names(tagger._model.settings["features"])
        self._firings = defaultdict[int, list[Any]](list)
        for start, found in zip(
            starts, tagger._core.firings(table, [at in wanted for at in range(len(starts) - 1)]), strict=False
        ):
            for token, *firing in found:
                self._firings[start + token].append(firing)
        self._context = defaultdict(list)
        for row, name in tagger._core.context_features(table):
            self._context[row].append(name)

    def differences(self, sentence: int, first: int, best: Any, rival: Any, emissions: Scores) -> list[Reason]:
        """What each feature gives the one path beyond the other. They and the emissions begin at the row `first`."""
        start, end = self._starts[sentence : sentence + 2]
        found = []
        unexplained = {
            t: float(emissions[t, best[t]] - emissions[t, rival[t]]) for t in np.flatnonzero(best != rival).tolist()
        }
        for t in unexplained:
            for source, offset, key, value in self._firings[first + t]:
                inside = start <= first + t + offset < end
                name = (self._names[source] if inside else "sentence edge") + f"[{offset:+}]" * bool(offset)
                found.append((t, name, first + t + offset * inside, key, value))
            names = self._context[first + t]
            keys = _features.attribute_keys(names).tolist()
            found += [(t, f"context: {name}", first + t, key, 1.0) for name, key in zip(names, keys, strict=True)]
        rows = linear.rows(self._arrays, np.array([key for *_, key, _ in found], np.uint64), self._size)
        sums: dict[tuple[str, int], float] = defaultdict(float)
        for (t, name, place, _, value), row in zip(found, rows, strict=True):
            sums[name, place] += (weight := value * float(row[best[t]] - row[rival[t]]))
            unexplained[t] -= weight
        if self._has_network:
            sums |= {("the network", first + t): weight for t, weight in unexplained.items()}
        return [Reason(name, self._words[place], weight) for (name, place), weight in sums.items() if weight]


def _source_names(described: dict[str, Any]) -> list[str]:
    if described["kind"] == ensemble.KIND:
        return []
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
