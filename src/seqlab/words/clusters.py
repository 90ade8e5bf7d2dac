"""Brown clusters, and wcluster's `paths` files."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import Any

from seqlab._core import words as _words
from seqlab.base.paths import StrPath
from seqlab.formats.io.delimited import unquoted, unquoted_words
from seqlab.words import word_files
from seqlab.words.plain_text import Texts, plain_text

_LONGEST_PATH = _words.MAX_CLASSES


class Clusters(word_files.ByWord[str]):
    """Each word's path of 0s and 1s down a tree. The words of a class share one.

    private: whether every word has passed the privacy rule.
    """

    def __init__(
        self, paths: Mapping[str, str], counts: Mapping[str, int] | None = None, *, private: bool = False
    ) -> None:
        super().__init__(paths, private)
        self._paths = list(paths.values())
        self.counts = dict.fromkeys(paths, 1) | dict(counts or {})

    def __getitem__(self, word: str) -> str:
        return self._paths[self._places[word]]

    def __repr__(self) -> str:
        return f"<Clusters: {len(self):,} words in {len(set(self._paths)):,} classes>"

    def save(self, path: StrPath) -> None:
        """Writes a line of path, word and count for each word, parted by tabs."""
        words = sorted(self.words, key=self.__getitem__)
        counts = (word_files.marked(self.counts[word], self.private and word is words[0]) for word in words)
        word_files.write_lines(
            path, (f"{self[word]}\t{word}\t{count}" for word, count in zip(words, counts, strict=True))
        )

    @classmethod
    def read(cls, path: StrPath, *, encoding: str = "utf-8") -> Clusters:
        """The clusters in a file of wcluster's paths format. Raises DataError if it is not one."""
        file = word_files.opened(path, encoding)
        paths, counts, private, first = dict[str, str](), dict[str, int](), False, True
        for number, fields in word_files.rows(file):
            bits, word, count = [*fields, "1", ""][:3]
            bits, count = unquoted(bits), unquoted(count)
            if not (
                2 <= len(fields) <= 3 and 0 < len(bits) <= _LONGEST_PATH and not bits.strip("01") and count.isdecimal()
            ):
                if first and not bits[:1].isdigit():  # a title or a header
                    first = False
                    continue
                path_rule = f"a path of 0s and 1s (at most {_LONGEST_PATH:,})"
                raise file.error(number, f"a line must hold {path_rule}, a word and a count, parted by tabs")
            private, first = (private and count[0] != "0") if paths else word_files.is_marked(count), False
            if paths.setdefault(word, bits) != bits:
                raise file.error(number, "this word stands in two clusters")
            counts[word] = int(count[:18])
        if not paths:
            raise file.error(None, "there are no clusters; each line must hold a path, a word and a count")
        return cls._of(unquoted_words(list(paths)), paths.values(), counts.values(), private)

    @classmethod
    def _of(cls, words: list[str], paths: Iterable[str], counts: Iterable[int], private: bool) -> Clusters:
        return cls(dict(zip(words, paths, strict=True)), dict(zip(words, counts, strict=True)), private=private)


def brown(
    texts: Texts, *, clusters: int = 1000, passes: int = 2, threads: int = 1, progress: bool = False, **reading: Any
) -> Clusters:
    """Puts words in classes that keep the mutual information of adjacent words high, and the classes in a tree.

    clusters: the number of classes, or of words if there are fewer.
    passes: how often each word may move to a better class once all have one.
    reading: the options of `PlainText`, such as `min_count` and `keep_rare`.

    Raises DataError if every word is too rare.

    >>> clusters = seqlab.words.brown("archive/", clusters=20)
    >>> len(set(clusters.values()))
    20
    """
    word_files.check_sizes(clusters=(clusters, _words.MAX_CLASSES))
    if operator.index(passes) < 0:
        raise ValueError(f"passes must be 0 or more, not {passes}")
    text = plain_text(texts, reading, threads, progress)
    classes, merges = _words.brown(text.core, min(clusters, len(text.words)), passes, threads)
    paths = {0: "" if merges else "0"}
    for kept, joined in reversed(merges):
        paths[kept], paths[joined] = paths[kept] + "0", paths[kept] + "1"
    return Clusters._of(text.words, map(paths.__getitem__, classes), text.core.counts.tolist(), text.private)
