"""Word vectors: word2vec through gensim, and the files of word2vec, GloVe and fastText."""

from __future__ import annotations

import codecs
import io
import itertools
import operator
import os
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seqlab.base.extras import require
from seqlab.base.file_reading import WHOLE
from seqlab.base.file_writing import writing
from seqlab.base.paths import StrPath, split_name
from seqlab.base.progress import Progress, progress_bar
from seqlab.errors import DataError
from seqlab.formats.io.delimited import unquoted_words
from seqlab.formats.io.inputs import Input
from seqlab.words import word_files
from seqlab.words.plain_text import PlainText, Texts, plain_text
from seqlab.words.word_files import MAX_DIMENSION, Floats


class Vectors(word_files.ByWord[Floats]):
    """Each word's row of `matrix`. Of a word that stands twice, the first row counts.

    private: whether every word has passed the privacy rule.
    """

    def __init__(self, words: Sequence[str], matrix: ArrayLike, *, private: bool = False) -> None:
        given = np.asarray(matrix, np.float32)
        if given.ndim != 2 or len(given) != len(words) or not given.size or not np.isfinite(given).all():
            raise DataError("the vectors must be a matrix of finite numbers, with a row for each word")
        firsts: dict[str, int] = {}
        for place, word in enumerate(words):
            firsts.setdefault(word, place)
        super().__init__(firsts, private)
        self.matrix = given if len(firsts) == len(words) else given[list(firsts.values())]

    def __getitem__(self, word: str) -> Floats:
        return np.asarray(self.matrix[self._places[word]])

    def __repr__(self) -> str:
        return f"<Vectors of {len(self):,} words in {self.matrix.shape[1]} dimensions>"

    def save(self, path: StrPath) -> None:
        """Writes word2vec's text format, or its binary one if the name ends in .bin."""
        header = f"{word_files.marked(len(self), self.private)} {self.matrix.shape[1]}"
        if split_name(os.fspath(path)).extension != ".bin":
            pattern = " %.9g" * self.matrix.shape[1]
            lines = (word + pattern % tuple(row.tolist()) for word, row in self.items())
            return word_files.write_lines(path, itertools.chain([header], lines))
        with writing(os.fspath(path)) as stream:
            stream.write(f"{header}\n".encode())
            for word, row in self.items():
                stream.write(word.encode(errors="backslashreplace") + b" " + row.astype("<f4").tobytes() + b"\n")

    @classmethod
    def read(cls, path: StrPath, *, encoding: str = "utf-8") -> Vectors:
        """Reads word2vec's text or binary format, GloVe's, or fastText's .vec. Words that were cut short are mended."""
        file = word_files.opened(path, encoding)
        content = b"".join(file.byte_blocks(WHOLE)).removeprefix(codecs.BOM_UTF8)
        lines = io.BytesIO(content)
        first_line = next(filter(None, map(bytes.split, iter(lambda: lines.readline(40 * MAX_DIMENSION), b""))), [])
        has_header = len(first_line) == 2 and all(field.isdigit() and len(field) < 12 for field in first_line)
        count, dimension = map(int, first_line) if has_header else (None, len(first_line) - 1)
        if not 0 < dimension <= MAX_DIMENSION or not (has_header or _numbers(first_line[1:]) is not None):
            if b"\0" in content[:4]:
                raise file.error(None, "this is UTF-16 or no text; save it as UTF-8")
            raise file.error(
                content.count(b"\n", 0, max(0, lines.tell() - 1)) + 1,
                f"the first line must be the count and the dimension, or a word and 1 to {MAX_DIMENSION:,} numbers, "
                "parted by blanks; remove any title",
            )
        start = lines.tell() if has_header else 0
        is_binary = has_header and _is_binary(content, start, dimension)
        words, values = (_binary_rows if is_binary else _text_rows)(content, start, dimension, file)
        if not words or count not in (None, len(words)):
            promised = "" if count is None else f", but its first line promises {count:,}; it may be cut short"
            raise file.error(None, f"the file holds {len(words):,} vectors{promised}")
        return cls(
            unquoted_words(_decoded(words, file)),
            np.frombuffer(values, "<f4").reshape(-1, dimension),
            private=has_header and word_files.is_marked(first_line[0].decode()),
        )


def _decoded(words: list[bytes], file: Input) -> list[str]:
    """Decodes the words. word2vec cuts long ones within a character, but many faults mean another encoding."""
    decoded = [word.decode(file.encoding, "replace") for word in words]
    faulty = sum("\ufffd" in word[:-1] for word in decoded if not word.isascii())
    if 2 * faulty > sum(not word.isascii() for word in decoded):
        raise file.encoding_error(None)
    return decoded


def _is_binary(content: bytes, start: int, dimension: int) -> bool:
    """Whether the first row is no row of text, and has bytes that a faulty one would not."""
    head = content[start : start + 40 * dimension + 200].lstrip()
    fields = head.split(b"\n")[0].split()
    if len(fields) > dimension and _numbers(fields[-dimension:]) is not None:
        return False
    values = head.partition(b" ")[2][: 4 * dimension]
    return any(byte > 126 or (byte < 32 and byte not in b"\t\n\r") for byte in values)


def _text_rows(content: bytes, start: int, dimension: int, file: Input) -> tuple[list[bytes], bytearray]:
    words, values, lines = [], bytearray(), io.BytesIO(content)
    lines.seek(start)
    for number, line in enumerate(lines, 1 + content.count(b"\n", 0, start)):
        if not (fields := line.split()):
            continue
        # A word may hold blanks, but one that ends in a number is a row that is too long.
        word, row = fields[:-dimension], _numbers(fields[-dimension:])
        if not word or row is None or (len(word) > 1 and _numbers(word[-1:]) is not None):
            raise file.error(number, f"this is not a word and {dimension} finite numbers, as other lines are")
        words.append(b" ".join(word))
        values += row.tobytes()
    return words, values


def _numbers(fields: list[bytes]) -> Floats | None:
    try:
        row = np.array(list(map(float, fields)))
    except ValueError:
        return None
    return row.astype("<f4") if np.abs(row).max() < 3e38 else None


def _binary_rows(content: bytes, start: int, dimension: int, file: Input) -> tuple[list[bytes], bytearray]:
    words, values = list[bytes](), bytearray()
    while content[start : start + 2].strip():
        blank = content.find(b" ", start)
        row = content[blank + 1 : blank + 1 + 4 * dimension]
        if blank < 0 or len(row) < 4 * dimension or not np.isfinite(np.frombuffer(row, "<f4")).all():
            raise file.error(None, f"vector {len(words) + 1:,} is cut short or damaged")
        words.append(content[start:blank].lstrip(b"\n"))
        values += row
        start = blank + 1 + len(row)
    return words, values


class _Sentences:
    """The text as gensim takes it, any number of times."""

    _AT_ONCE = 256

    def __init__(self, text: PlainText, bar: Progress) -> None:
        self._text, self._bar = text, bar

    def __iter__(self) -> Iterator[list[str]]:
        words = np.array([*self._text.words, ""], object)  # gensim skips a word that it was not told of
        tokens, edges = self._text.core.tokens, np.concatenate(([0], self._text.core.sentence_ends))
        for first in range(0, len(edges) - 1, self._AT_ONCE):
            some = edges[first : first + self._AT_ONCE + 1]
            spelled = words[tokens[some[0] : some[-1]]].tolist()
            yield from (spelled[start:end] for start, end in itertools.pairwise((some - some[0]).tolist()))
            self._bar.update(len(some) - 1)


def import_gensim() -> Any:
    return require("gensim.models", "word2vec")


def vectors(
    texts: Texts,
    *,
    dimension: int = 50,
    window: int = 5,
    epochs: int = 5,
    skip_gram: bool = True,
    seed: int = 0,
    threads: int = 1,
    progress: bool = False,
    **reading: Any,
) -> Vectors:
    """Trains word2vec with gensim. Only on one thread does the same seed give the same vectors.

    skip_gram: False trains the faster continuous bag of words.
    reading: the options of `PlainText`, such as `min_count` and `keep_rare`.

    Raises DataError if every word is too rare, and ImportError without gensim.
    """
    word_files.check_sizes(dimension=(dimension, MAX_DIMENSION), window=(window, 100), epochs=(epochs, 10_000))
    gensim = import_gensim()
    text = plain_text(texts, reading, threads, progress)
    model = gensim.Word2Vec(
        vector_size=dimension,
        window=window,
        sg=int(skip_gram),
        min_count=1,
        seed=operator.index(seed) % 2**32,
        workers=threads,
        hashfxn=lambda word: zlib.crc32(word.encode(errors="surrogatepass")),
    )
    model.build_vocab_from_freq(dict(zip(text.words, text.core.counts.tolist(), strict=True)))
    count = len(text.core.sentence_ends)
    with progress_bar("Training", unit="sentences", total=count * epochs, enabled=progress) as bar:
        model.train(_Sentences(text, bar), total_examples=count, epochs=epochs)
    return Vectors(text.words, model.wv[text.words], private=text.private)
