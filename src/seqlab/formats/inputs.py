"""One input file, or standard input, as text."""

from __future__ import annotations

import codecs
import contextlib
import io
import itertools
import os
from collections.abc import Generator, Iterator

from seqlab.document import Source
from seqlab.errors import DataError
from seqlab.files import STANDARD_STREAM, WHOLE, input_name, read_blocks

BOM = "\ufeff"
_BLOCK_BYTES = 1 << 16
_HEAD_SIZE = 1 << 13


class Input:
    """`name` is the id of a document that fills the file. A standoff format adds its `annotations` file."""

    def __init__(self, path: str, name: str, encoding: str) -> None:
        self.path = path
        self.name = name
        self.encoding = encoding
        self.annotations: Input | None = None
        self._resumed: Iterator[str] | None = None

    def source(self, line: int | None = None, *, unmarked: bool = False) -> Source:
        return Source(input_name(self.path), line, unmarked)

    def error(self, line: int | None, problem: str) -> DataError:
        return DataError(f"{self.source(line)}: {problem}")

    def head(self) -> str:
        """The start of the text, normalised, with no harm to a later reading even of a pipe."""
        blocks, seen = self.blocks(_HEAD_SIZE), []
        for block in blocks:
            seen.append(block)
            if sum(map(len, seen)) >= _HEAD_SIZE // 2:
                break
        if self.path == STANDARD_STREAM or not os.path.isfile(self.path):
            self._resumed = itertools.chain(seen, blocks)
        return _normalised("".join(seen))

    def text(self) -> str:
        """The whole text, with its BOM and CRs."""
        return "".join(filter(None, self.blocks(WHOLE)))

    def normalised_text(self) -> str:
        """The whole text with no BOM and every line end as LF, for formats in which neither is content."""
        return _normalised(self.text())

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and its text, without its end or a BOM. Joined files hold BOMs further down."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        number = 1
        unfinished: list[str] = []
        for block in self.blocks():
            *finished, rest = newlines.decode(block).split("\n")
            if finished:
                finished[0] = "".join([*unfinished, finished[0]])
                unfinished.clear()
                if BOM in block or BOM in finished[0]:
                    finished = [line.removeprefix(BOM) for line in finished]
                yield from enumerate(finished, number)
                number += len(finished)
            unfinished.append(rest)
        yield number, "".join(unfinished).removeprefix(BOM)

    def blocks(self, block_bytes: int = _BLOCK_BYTES) -> Iterator[str]:
        """The text as `text` gives it, a piece at a time."""
        return self._resumed or self._decoded(block_bytes)

    def _decoded(self, block_bytes: int) -> Generator[str, None, None]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line, latest = 1, ""  # a block's lines are counted only if another follows, as most files are one
        with contextlib.closing(read_blocks(self.path, block_bytes)) as blocks:
            for data in itertools.chain(blocks, [b""]):
                try:
                    block = decoder.decode(data, final=not data)
                except UnicodeError as error:
                    line += latest.count("\n")
                    if isinstance(error, UnicodeDecodeError):
                        line += error.object.count(b"\n", 0, error.start)
                    break
                if block:
                    line, latest = line + latest.count("\n"), block
                yield block
            else:
                return
        # Raised out here, because the decoder's own error holds the note's bytes.
        raise self.error(
            line, f"this is not {self.encoding} text; save it as that, or name its encoding (encoding=, --encoding)"
        )


def _normalised(text: str) -> str:
    text = text.removeprefix(BOM)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\n" + BOM, "\n")
