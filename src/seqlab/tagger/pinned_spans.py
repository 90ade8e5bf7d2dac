"""Tags raw text around spans that the caller has already decided."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab import chain
from seqlab._core import columns
from seqlab._core import features as _features
from seqlab._core import tagger as _tagger
from seqlab.chain.lattices import Scores, shaped
from seqlab.document import Span
from seqlab.errors import DataError
from seqlab.models.labels import LabelSet
from seqlab.schemes import OUTSIDE

Chunk = tuple[int, int, str]
"""A span's first token, the token after its last, and its type."""


def tag_around(
    core: _tagger.Tagger, labels: LabelSet, text: str, pinned: Iterable[Span], confidence: bool
) -> list[Span]:
    bounds, ends, normalized, places = core.read(text)
    first, stop, types = _placed(list(pinned), bounds, labels, len(text))
    # No sentence may end inside a span.
    spans = np.array([kind != OUTSIDE for kind in types], bool)
    ends = ends[np.searchsorted(first[spans], ends) == np.searchsorted(stop[spans], ends, side="right")]
    scores = shaped(core.score_table(_features.Table(normalized, places, ends, (), True)), len(labels.names))

    found = []
    for start, end, (emissions, transitions) in zip([0, *ends.tolist()], ends.tolist(), scores, strict=False):
        sentence = ScoredSentence.of(labels, emissions, transitions)
        for at in range(np.searchsorted(stop, start, side="right"), np.searchsorted(first, end)):
            sentence = sentence.with_span(max(int(first[at]) - start, 0), min(int(stop[at]), end) - start, types[at])
        try:
            chunks = list(sentence.best_chunks())
        except DataError:
            place = f"{bounds[start, 0]}-{bounds[end - 1, 1]}"
            raise DataError(f"the model's labels cannot spell the spans pinned in the sentence at {place}") from None
        for chunk in chunks:
            left, right = int(bounds[start + chunk[0], 0]), int(bounds[start + chunk[1] - 1, 1])
            chance = sentence.probability_of(chunk) if confidence else None
            found.append(Span(left, right, chunk[2], text=text[left:right], confidence=chance))
    return found


def _placed(
    pinned: list[Span], bounds: NDArray[np.uint32], labels: LabelSet, size: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], list[str]]:
    for span in pinned:
        if not isinstance(span, Span):
            raise TypeError(f"pinned must hold Span objects, not {type(span).__name__}")
        if span.end > size or span.fragments:
            raise DataError(f"the pinned span {span.start}-{span.end} must be continuous and lie inside the text")
        if span.label not in (*labels.types, OUTSIDE):
            raise DataError(
                f"the pinned span {span.start}-{span.end} needs one of the labels {[*labels.types, OUTSIDE]}"
            )
    first, stop, types, _, overlapped, empty = columns.place_spans(pinned, bounds)
    for faulty, fault in ((overlapped, "shares a token with another"), (empty, "covers no token")):
        for span in (pinned[at] for at in faulty):
            raise DataError(f"the pinned span {span.start}-{span.end} {fault}")
    return first, stop, types


class _Meaning(NamedTuple):
    types: NDArray[np.object_]
    """The type of the span that each label belongs to, or OUTSIDE."""
    joins: NDArray[np.bool_]
    """[from, to]: whether one span runs through both labels."""


@functools.lru_cache(maxsize=1)
def _meaning(labels: LabelSet) -> _Meaning:
    return _Meaning(np.array([kind or OUTSIDE for kind in labels.type_of_label], object), labels.core.joins())


class ScoredSentence(NamedTuple):
    meaning: _Meaning
    emissions: Scores
    transitions: Scores

    @classmethod
    def of(cls, labels: LabelSet, emissions: Scores, transitions: Scores) -> ScoredSentence:
        return cls(_meaning(labels), emissions, transitions)

    def _steps(self) -> Scores:
        """Step t leads from token t to token t + 1."""
        return np.broadcast_to(self.transitions, (len(self.emissions) - 1, *self.meaning.joins.shape)).copy()

    def without_span(self, first: int, stop: int, kind: str) -> ScoredSentence | None:
        """Narrows the paths to some that lack this span, the best such path among them. None if there is none.

        A path lacks the span if its first token has another type, if it breaks inside, or if it runs on.
        """
        types, joins = self.meaning
        size = len(self.emissions)
        steps = np.broadcast_to(self.transitions, (size - 1, *joins.shape))
        # The best score up to each token and label, and from each on. Both count the token's own emission.
        before, after = self.emissions.astype(np.float64), self.emissions.astype(np.float64)
        for t in range(min(stop, size) - 1):
            before[t + 1] += (before[t, :, None] + steps[t]).max(axis=0)
        for t in reversed(range(first, size - 1)):
            after[t] += (steps[t] + after[t + 1]).max(axis=1)

        opening = before[first] + ((steps[first] + after[first + 1]).max(axis=1) if first + 1 < size else 0)
        opening[types == kind] = -np.inf
        best, pins = opening.max(), {first: int(opening.argmax())}
        for t in range(max(first - 1, 0), min(stop, size - 1)):
            scores = before[t, :, None] + steps[t] + after[t + 1]
            scores[joins if first <= t < stop - 1 else ~joins] = -np.inf
            if (score := scores.max()) > best:
                best, pins = score, dict(enumerate(divmod(int(scores.argmax()), len(types)), t))
        if best == -np.inf:
            return None
        emissions = self.emissions.copy()
        for t, label in pins.items():
            emissions[t, np.arange(len(types)) != label] = -np.inf
        return self._replace(emissions=emissions)

    def with_span(self, first: int, stop: int, kind: str) -> ScoredSentence:
        """Keeps the paths that spell exactly this span. Labels taken as given may have many spellings."""
        types, joins = self.meaning
        emissions = self.emissions.copy()
        emissions[first:stop, types != kind] = -np.inf
        if kind == OUTSIDE:
            return self._replace(emissions=emissions)
        steps = self._steps()
        steps[first : stop - 1, ~joins] = -np.inf
        steps[max(first - 1, 0) : first, joins] = steps[stop - 1 : stop, joins] = -np.inf
        return ScoredSentence(self.meaning, emissions, steps)

    def best_chunks(self) -> Iterator[Chunk]:
        return self.chunks(chain.viterbi(self.emissions, self.transitions).labels)

    def chunks(self, path: NDArray[np.int64]) -> Iterator[Chunk]:
        cuts = [0, *(np.flatnonzero(~self.meaning.joins[path[:-1], path[1:]]) + 1).tolist(), len(path)]
        for first, stop in itertools.pairwise(cuts):
            if (kind := self.meaning.types[path[first]]) != OUTSIDE:
                yield first, stop, kind

    def probability_of(self, chunk: Chunk) -> float:
        part, whole = (chain.log_partition(s.emissions, s.transitions) for s in (self.with_span(*chunk), self))
        return math.exp(min(part - whole, 0))  # rounding can make the part seem the larger
