"""File names, reading compressed files, and writing files and folders whole or not at all."""

from __future__ import annotations

import contextlib
import errno
import functools
import io
import os
import stat
import sys
from collections.abc import Generator, Iterator
from typing import IO, BinaryIO, NamedTuple, cast

from seqlab.document import Source
from seqlab.errors import DataError

StrPath = str | os.PathLike[str]

STANDARD_STREAM = "-"
COMPRESSIONS = (".gz", ".xz")
WHOLE = -1


class FileName(NamedTuple):
    """`notes/A.TXT.gz` is `notes/A`, `.txt` and `.gz`."""

    stem: str
    extension: str
    compression: str


@functools.lru_cache(maxsize=8)  # opening and detecting one file ask several times
def split_name(path: str) -> FileName:
    compression = path[-3:].lower() if path[-3:].lower() in COMPRESSIONS else ""
    stem, extension = os.path.splitext(path[: len(path) - len(compression)])
    if not extension[1:2].isalpha():  # note.17 is not the same document as note.18
        stem, extension = stem + extension, ""
    return FileName(stem, extension.lower(), compression)


def input_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path


def read_blocks(path: str, block_bytes: int = 1 << 18) -> Generator[bytes, None, None]:
    """The content of a file or of standard input, unpacked, in blocks of at most that size or else `WHOLE`."""
    compression = split_name(path).compression
    damage: tuple[type[Exception], ...] = ()
    with contextlib.ExitStack() as stack:
        stream: io.BufferedIOBase
        if path == STANDARD_STREAM:
            stream = sys.stdin.buffer  # type: ignore[assignment]
        elif compression == ".gz":
            import gzip
            import zlib

            stream = stack.enter_context(gzip.open(path))
            damage = (EOFError, gzip.BadGzipFile, zlib.error)
        elif compression == ".xz":
            import lzma

            stream, damage = stack.enter_context(lzma.open(path)), (EOFError, lzma.LZMAError)
        else:
            stream = stack.enter_context(open(path, "rb"))
        with contextlib.suppress(*damage):
            while data := stream.read() if block_bytes == WHOLE else stream.read1(block_bytes):
                yield data
            return
    raise DataError(f"{Source(path)}: this is not a whole {compression} file; it is damaged, cut short or misnamed")


def _draft_in(folder: str) -> str:
    return os.path.join(folder, f".seqlab-{os.urandom(8).hex()}.part")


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
def writing(path: str) -> Iterator[IO[bytes]]:
    """As `replacing`, but it compresses if the name says so, and "-" is standard output."""
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    compression = split_name(path).compression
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
