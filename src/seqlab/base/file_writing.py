"""Writes files and folders whole or not at all."""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import stat
import sys
from collections.abc import Iterator
from typing import IO, Any, BinaryIO, cast

from seqlab.base.drafts import drafting, remove_stale_drafts
from seqlab.base.paths import STANDARD_STREAM, StrPath, split_name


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
def replacing(path: StrPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yields a stream that takes the place of `path` only once the block has ended without an error.

    Only its owner can read the draft. A `private` file stays so.
    """
    old = os.stat(path) if os.path.exists(path) else None
    if old is not None and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as stream:  # a device or a pipe must stay what it is
            yield stream
        return
    target = os.path.realpath(path)
    with drafting(os.path.dirname(target), os.fspath(path)) as draft:
        with open(draft, "xb", opener=functools.partial(os.open, mode=0o600 if private else 0o666)) as stream:
            if old is not None and not private:
                os.chmod(draft, stat.S_IMODE(old.st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)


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
    if exists:  # a run that was killed before there was such a folder left its draft beside it
        remove_stale_drafts(os.path.dirname(target))
    with drafting(target if exists else os.path.dirname(target), os.fspath(path)) as draft:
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
