"""A training set as a network reads it: rows of its tables of vectors, in batches of sentences of like length."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlab._core import features as _features
from seqlab._core import learn as _learn
from seqlab._core import neural as _neural
from seqlab.models.component import Arrays
from seqlab.models.labels import LabelSet
from seqlab.models.linear import Floats, Keys, runs
from seqlab.models.lstm_scorer import NetworkShape
from seqlab.torch.network import Minibatch, Numbers
from seqlab.training_set.data import Examples, TrainingSet

LONGEST_SENTENCE = 1000  # tokens; a longer one is cut between spans, so that memory stays bounded
_BATCH_TOKENS = 4096  # padding included
_UNKNOWN_WORD = 0
_NO_KEYS = np.zeros(0, np.uint64)
_RESERVED = {"word": 1, "character": _neural.NUM_CHARACTER_KINDS, "feature": 0}
_SPREAD = {"word": 0.1, "character": 1.0, "feature": 0.1}  # first values are uniform within this of 0


class VectorTable(NamedTuple):
    """The rows that training uses, after the reserved ones, and the known vectors that it leaves alone."""

    keys: Keys
    """The keys of those rows, sorted."""
    first_values: Floats
    is_new: NDArray[np.bool_]
    is_frozen: NDArray[np.bool_]
    """Moving the known vector of a rare key would tell that the key is in the data."""
    other_keys: Keys
    other_vectors: Floats

    @classmethod
    def of(
        cls, kind: str, size: int, seen: Keys, public: Keys, known: Arrays, random: np.random.Generator
    ) -> VectorTable:
        """A key that is `seen` in the data has a row if it is `public` or known."""
        known_keys = known.get(f"{kind}_keys", _NO_KEYS)
        keys, reserved = np.union1d(public, np.intersect1d(seen, known_keys)), _RESERVED[kind]
        values = random.uniform(-_SPREAD[kind], _SPREAD[kind], (reserved + len(keys), size)).astype(np.float32)
        vectors = known.get(f"{kind}_vectors", values[:reserved])
        is_used = np.isin(known_keys, keys)
        is_new, is_frozen = (np.pad(~np.isin(keys, others), (reserved, 0)) for others in (known_keys, public))
        values[:reserved] = vectors[:reserved]
        values[reserved + np.searchsorted(keys, known_keys[is_used])] = vectors[reserved:][is_used]
        return cls(keys, values, is_new, is_frozen, known_keys[~is_used], vectors[reserved:][~is_used])

    def rows(self, keys: Keys, otherwise: Any) -> Numbers:
        reserved = len(self.first_values) - len(self.keys)
        return np.where(np.isin(keys, self.keys), reserved + np.searchsorted(self.keys, keys), otherwise)

    def only(self, wanted: Keys) -> VectorTable:
        """The table without those of its other vectors that are not wanted."""
        kept = np.isin(self.other_keys, wanted)
        return self._replace(other_keys=self.other_keys[kept], other_vectors=self.other_vectors[kept])

    def whole(self, trained: Floats) -> tuple[Keys, Floats]:
        """All the keys and vectors, sorted by key. Any other order would tell which words are in the training data."""
        reserved = len(trained) - len(self.keys)
        keys = np.concatenate([self.keys, self.other_keys])
        order = np.argsort(keys)
        rows = np.concatenate([np.arange(reserved), reserved + order])
        return keys[order], np.concatenate([trained, self.other_vectors]).take(rows, axis=0)


class Inputs:
    """The `Batches` of a BiLSTM. `known` are the vectors to start from, as a model file holds them."""

    def __init__(
        self,
        data: TrainingSet,
        shape: NetworkShape,
        known: Arrays,
        batch_size: int,
        word_dropout: float,
        dropout: float,
    ) -> None:
        self._known, self._random, examples = known, np.random.default_rng(data.run.unsigned_seed), data.examples()
        self._batch_size, self._word_dropout, self._feature_dropout = batch_size, word_dropout, dropout
        self.tables: dict[str, VectorTable] = {}
        self._read_words(data, examples, shape)
        self._feature_starts = np.zeros(len(self._words) + 1, np.int64)
        self._feature_rows: Numbers = np.zeros(0, np.int32)
        self._feature_values: Floats = np.zeros(0, np.float32)
        if shape.feature_size:
            dataset = data.features.core.dataset(examples.table, examples.groups, data.run.threads)
            self._read_features(dataset, shape.feature_size)
        self._labels = np.where(examples.targets == _learn.UNKNOWN, -1, examples.targets.astype(np.int64))
        self._starts, self._lengths, self._weights = _sentences(examples, data.labels, self._labels)
        self.num_tokens, self.num_batches = int(self._lengths.sum()), len(self.buckets(np.random.default_rng(0)))

    def _add_table(self, kind: str, size: int, seen: Keys, public: Keys) -> VectorTable:
        table = self.tables[kind] = VectorTable.of(kind, size, seen, public, self._known, self._random)
        return table

    def _read_words(self, data: TrainingSet, examples: Examples, shape: NetworkShape) -> None:
        spelled = _neural.spell(examples.table, data.features.number_mask)
        self._words, written, folded, self._character_starts, characters, kinds = spelled
        # Each word with each group that it stands in.
        pairs = np.unique(self._words << 32 | examples.groups)
        seen, groups = pairs >> 32, pairs & 0xFFFFFFFF

        keys = np.where(np.isin(written, self._known.get("word_keys", _NO_KEYS)), written, folded)
        words = self._add_table("word", shape.word_size, keys, _features.public_keys(keys[seen], groups))
        self._word_rows = words.rows(keys, _UNKNOWN_WORD)[self._words]
        # A rare word with no vector yet often stands in for the unknown words that tagging will meet.
        counts = np.bincount(self._word_rows, minlength=len(words.is_new))
        self._chance_unknown = words.is_new / (1.0 + counts / (len(self._words) // data.corpus.num_tokens))
        self.num_keys = len(np.unique(keys))
        self.num_private_keys = self.num_keys - len(words.keys)

        self._character_rows: Numbers = kinds
        if shape.characters != "none":
            places, sizes = _lists(self._character_starts, seen)
            public = _features.public_keys(characters[places], groups.repeat(sizes))
            table = self._add_table("character", shape.character_size, characters, public)
            self._character_rows = table.rows(characters, kinds)

    def _read_features(self, dataset: _features.Dataset, size: int) -> None:
        known_keys = self._known.get("feature_keys", _NO_KEYS)
        keys, is_public, starts, items, self._feature_values = _neural.token_features(dataset, known_keys)
        is_seen = np.bincount(items, minlength=len(keys)) > 0
        table = self._add_table("feature", size, keys[is_seen], keys[is_seen & (is_public > 0)])
        self._feature_starts = starts.astype(np.int64)
        self._feature_rows = table.rows(keys, 0).astype(np.int32)[items]
        self.num_keys += dataset.num_keys
        self.num_private_keys += dataset.num_private_keys

    @property
    def frozen(self) -> Arrays:
        """The rows that must stay as they are, for each table of vectors that has any."""
        return {f"{kind}_vectors": table.is_frozen for kind, table in self.tables.items() if table.is_frozen.any()}

    def content(self) -> list[NDArray[Any]]:
        """All that the batches are made of."""
        arrays = [value for value in vars(self).values() if isinstance(value, np.ndarray)]
        return arrays + [array for table in self.tables.values() for array in (table.keys, table.is_frozen)]

    def buckets(self, random: np.random.Generator) -> list[Numbers]:
        """The sentences of each batch of an epoch. The number of batches is the same in every epoch."""
        order = np.argsort(self._lengths + random.random(len(self._lengths)))
        buckets, start = [], 0
        while start < len(order):
            widths = self._lengths[order[start : start + self._batch_size]]
            count = max(1, int((widths * np.arange(1, len(widths) + 1) <= _BATCH_TOKENS).sum()))
            buckets.append(order[start : start + count])
            start += count
        return [buckets[at] for at in random.permutation(len(buckets))]

    def batches(self, random: np.random.Generator) -> Iterator[Minibatch]:
        word_dropout, feature_dropout = self._word_dropout, self._feature_dropout
        for sentences in self.buckets(random):
            lengths = self._lengths[sentences]
            tokens = runs(self._starts[sentences], lengths)
            rows = self._word_rows[tokens]
            rows[random.random(len(rows)) < word_dropout + (1 - word_dropout) * self._chance_unknown[rows]] = (
                _UNKNOWN_WORD
            )
            words, spellings = np.unique(self._words[tokens], return_inverse=True)
            letters, spelling_lengths = _lists(self._character_starts, words)
            features, counts = _lists(self._feature_starts, tokens)
            kept = np.flatnonzero(random.random(len(features), np.float32) >= feature_dropout)
            yield Minibatch(
                lengths,
                rows,
                spellings,
                spelling_lengths,
                self._character_rows[letters],
                np.searchsorted(kept, counts.cumsum() - counts),
                self._feature_rows[features[kept]],
                self._feature_values[features[kept]] / np.float32(1 - feature_dropout),
                self._labels[tokens],
                self._weights[sentences],
            )


def word_keys(data: TrainingSet) -> Keys:
    """All the keys under which a network may look up the vectors of the dev set's words."""
    keys: list[Keys] = []
    for document in data.dev or ():
        bounds, ends, _, _ = document.tokens or data.tokenizer.split(document.text)
        table = _features.Table(document.text, bounds, ends, (), True)
        table.normalize_words()
        keys += _neural.spell(table, data.features.number_mask)[1:3]
    return np.concatenate(keys)


def _lists(starts: Numbers, chosen: Numbers) -> tuple[Numbers, Numbers]:
    """The places of the items of some lists, and those lists' sizes."""
    sizes = starts[chosen + 1] - starts[chosen]
    return runs(starts[chosen], sizes), sizes


def _sentences(examples: Examples, label_set: LabelSet, labels: Numbers) -> tuple[Numbers, Numbers, Floats]:
    """The start, length and weight of each sentence that counts."""
    ends = examples.table.sentence_ends.astype(np.intp)
    sizes = np.diff(ends, prepend=0)
    _, may_start, may_end = label_set.core.allowed()
    between = 1 + np.flatnonzero(np.append(may_end, True)[labels[:-1]] & np.append(may_start, True)[labels[1:]])
    wanted = [
        cut
        for end, size in zip(ends[sizes > LONGEST_SENTENCE], sizes[sizes > LONGEST_SENTENCE], strict=True)
        for cut in range(end - size + LONGEST_SENTENCE, end, LONGEST_SENTENCE)
    ]
    cut_ends = np.union1d(ends, np.append(between, ends[-1])[np.searchsorted(between, wanted)])
    lengths = np.diff(cut_ends, prepend=0)
    given = np.ones(len(ends)) if examples.weights is None else examples.weights
    weights = given[np.searchsorted(ends, cut_ends)]
    kept = weights > 0
    # Only their ratios count, so that the size of a step does not depend on them.
    return (cut_ends - lengths)[kept], lengths[kept], (weights[kept] / weights[kept].mean()).astype(np.float32)
