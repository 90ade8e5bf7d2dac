"""File names, reading compressed files, and writing files and folders whole or not at all."""

from __future__ import annotations

import contextlib
import contextvars
import errno
import functools
import io
import os
import stat
import sys
from collections.abc import Callable, Generator, Iterator
from typing import IO, Any, BinaryIO, NamedTuple, cast

from seqlab.base.printing import printable
from seqlab.errors import DataError

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"
COMPRESSIONS = (".gz", ".xz")
PARTS = ".seqlab-parts"  # ends the name of the folder in which an unfinished output waits
WHOLE = -1
LONGEST_LINE = 1 << 28
_PIPE_BYTES = 1 << 20
_PAUSE_SECONDS = 0.01
_DRAFTS = contextvars.ContextVar("drafts", default="")


class FileName(NamedTuple):
    """`notes/A.TXT.gz` is `notes/A`, `.txt` and `.gz`."""

    stem: str
    extension: str
    compression: str


def split_name(path: str) -> FileName:
    compression = path[-3:].lower()
    name, compression = (path[:-3], compression) if compression in COMPRESSIONS else (path, "")
    stem, _, ending = name.rpartition(".")
    # note.17 is not the same document as note.18, and a hidden file's dot starts no extension.
    if not ending[:1].isalpha() or os.sep in ending or stem[-1:] in ("", os.sep):
        return FileName(name, "", compression)
    return FileName(stem, "." + ending.lower(), compression)


def names_a_folder(path: str) -> bool:
    return path != STANDARD_STREAM and (path.endswith(os.sep) or os.path.isdir(path))


def input_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


def check_unchanged(path: str, before: os.stat_result, now: os.stat_result) -> None:
    """What was read of a file that is being written may be half old and half new, or lack its end."""
    if (before.st_ino, before.st_size, before.st_mtime_ns) != (now.st_ino, now.st_size, now.st_mtime_ns):
        raise DataError(f"{printable(path)}: the file changed while it was being read; let it be finished, or copy it")


def read_blocks(
    path: str,
    block_bytes: int = 1 << 18,
    start: int = 0,
    tell: Callable[[int], None] | None = None,
    before: os.stat_result | None = None,
) -> Generator[bytes, None, None]:
    """The content of a file or of standard input, unpacked, in blocks of that size or else `WHOLE`.

    A pipe's blocks are what it has ready.

    start: how much of the content to pass over.
    tell: hears, before each block, how many of the file's own bytes have been read.
    before: the file as it must still be at the end. By default that is as it was when it was opened.
    """
    compression = split_name(path).compression
    damage: tuple[type[Exception], ...] = ()
    with contextlib.ExitStack() as stack:
        stored = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(open(path, "rb"))
        stream = cast(io.BufferedIOBase, stored)
        if compression == ".gz":
            import gzip
            import zlib

            stream = stack.enter_context(gzip.open(stored))
            damage = (EOFError, gzip.BadGzipFile, zlib.error)
        elif compression == ".xz":
            import lzma

            stream, damage = stack.enter_context(lzma.open(stored)), (EOFError, lzma.LZMAError)
        is_stored = stored.seekable()
        is_file = is_stored and path != STANDARD_STREAM
        before = (before or os.fstat(stored.fileno())) if is_file else None
        if is_stored or compression:
            blocks = iter(lambda: stream.read(block_bytes), b"")
        else:
            blocks = _piped_blocks(stream, max(block_bytes, _PIPE_BYTES))
        if block_bytes != WHOLE:
            blocks = _with_short_lines(blocks, path)
        with contextlib.suppress(*damage):
            if start and is_file:
                stream.seek(start)
                start = 0
            for data in blocks:
                if tell is not None and is_stored:
                    tell(stored.tell())
                if start < len(data):
                    yield data[start:]
                start = max(0, start - len(data))
            if before is not None:
                check_unchanged(path, before, os.fstat(stored.fileno()))
            return
    raise DataError(f"{printable(path)}: this is not a whole {compression} file; it is damaged, cut short or misnamed")


def _with_short_lines(blocks: Iterator[bytes], path: str) -> Iterator[bytes]:
    """A reader holds a line until it ends, so one that never does would fill the memory."""
    unended = 0
    for data in blocks:
        unended = 0 if b"\n" in data or b"\r" in data else unended + len(data)
        if unended > LONGEST_LINE:
            raise DataError(f"{printable(input_name(path))}: a line is past the limit of {LONGEST_LINE >> 20} MB")
        yield data


def _piped_blocks(stream: io.BufferedIOBase, block_bytes: int) -> Iterator[bytes]:
    """A block ends where the writer pauses.

    It waits in `select`, because Python aborts at exit if another thread is inside a read of standard input.
    """
    import select

    pieces, size = list[bytes](), 0
    while True:
        if size >= block_bytes or not select.select([stream], [], [], _PAUSE_SECONDS if pieces else None)[0]:
            yield b"".join(pieces)
            pieces, size = [], 0
        elif piece := stream.read1(block_bytes - size):
            pieces.append(piece)
            size += len(piece)
        else:
            yield from [b"".join(pieces)] if pieces else []
            return


def compressed(content: Any, compression: str) -> Any:
    """Such pieces, one after another, are a file of that kind too."""
    if compression == ".gz":
        import gzip

        return gzip.compress(content, 6, mtime=0)
    if compression == ".xz":
        import lzma

        return lzma.compress(content)
    return content


@contextlib.contextmanager
def drafting_in(folder: str) -> Iterator[None]:
    """Keeps this thread's drafts in one folder, where a later run finds what a killed one has left."""
    token = _DRAFTS.set(folder)
    try:
        yield
    finally:
        _DRAFTS.reset(token)


def _draft_in(folder: str) -> str:
    return os.path.join(_DRAFTS.get() or folder, f".seqlab-{os.urandom(8).hex()}.part")


@contextlib.contextmanager
def replacing(path: StrPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yields a stream that takes the place of `path` only once the block has ended without an error.

    Only its owner can read a `private` file, from the moment that it is made.
    """
    old = os.stat(path) if os.path.exists(path) else None
    if old is not None and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as stream:  # a device or a pipe must stay what it is
            yield stream
        return
    target = os.path.realpath(path)
    draft = _draft_in(os.path.dirname(target))
    try:
        with open(draft, "xb", opener=functools.partial(os.open, mode=0o600 if private else 0o666)) as stream:
            if old is not None and not private:
                os.chmod(draft, stat.S_IMODE(old.st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno is not None and error.filename in (None, draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


@contextlib.contextmanager
def writing(path: str, *, is_compressed: bool = False) -> Iterator[IO[bytes]]:
    """As `replacing`, but "-" is standard output, and it compresses if the name says so and the caller does not."""
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    compression = "" if is_compressed else split_name(path).compression
    with replacing(path) as stream:
        if compression == ".gz":
            import gzip

            # No name or time in the header, so that the same documents give the same bytes.
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as zipped:
                yield cast(IO[bytes], zipped)
        elif compression == ".xz":
            import lzma

            with lzma.open(stream, "wb") as packed:
                yield packed
        else:
            yield stream


@contextlib.contextmanager
def replacing_folder(path: StrPath) -> Iterator[str]:
    """Yields an empty folder whose files move into `path` only once the block has ended without an error.

    They replace files of the same name there. Other files stay.
    """
    import shutil

    target = os.path.realpath(path)
    exists = os.path.exists(target)
    draft = _draft_in(target if exists else os.path.dirname(target))
    try:
        os.mkdir(draft)
        yield draft
        if not exists:
            os.rename(draft, target)
            return
        moves = [(os.path.join(draft, name), os.path.join(target, name)) for name in os.listdir(draft)]
        for new, old in moves:
            if os.path.isdir(old):
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), old)
            if os.path.exists(old):
                shutil.copymode(old, new)
        for new, old in moves:
            os.replace(new, old)
    except OSError as error:
        if error.errno is not None and str(error.filename or draft).startswith(draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
