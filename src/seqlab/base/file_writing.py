"""Writes files and folders whole or not at all.

An output waits as a draft in a hidden folder that only its owner can enter. The draft has the permissions of any new
file or folder, and keeps them when it is moved to its place. Its writer holds a lock beside it. The system frees the
lock of a killed process, which tells a later run what to remove.
"""

from __future__ import annotations

import contextlib
import contextvars
import errno
import fcntl
import functools
import os
import re
import stat
import sys
from collections.abc import Iterator
from typing import IO, Any, BinaryIO, cast

from seqlab.base.paths import STANDARD_STREAM, StrPath, split_name

_NAME = re.compile(r"\.seqlab-[0-9a-f]{16}\.part")
_DRAFT, _LOCK = "draft", "lock"
_CROWDED = 1000

_PLACE = contextvars.ContextVar("drafts", default="")
# Crowded folders are searched only once, or writing many files to one folder would take quadratic time.
_crowded_folders: set[str] = set()


def compressed(content: Any, compression: str) -> Any:
    """Compresses one piece of a file. Compressed pieces, one after another, are a valid file too."""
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
    with _drafting(os.path.dirname(target), os.fspath(path)) as draft:
        with open(draft, "xb", opener=functools.partial(os.open, mode=0o600 if private else 0o666)) as stream:
            if old is not None and not private:
                os.chmod(draft, stat.S_IMODE(old.st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)


@contextlib.contextmanager
def writing(path: str, *, is_compressed: bool = False) -> Iterator[IO[bytes]]:
    """Writes as `replacing` does, but "-" is standard output, and a name such as .gz asks for compression."""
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

    The new files replace those of the same name there. Other files stay.
    """
    import shutil

    target = os.path.realpath(path)
    exists = os.path.exists(target)
    if exists:  # a run that was killed before there was such a folder left its draft beside it
        remove_stale_drafts(os.path.dirname(target))
    with _drafting(target if exists else os.path.dirname(target), os.fspath(path)) as draft:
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


@contextlib.contextmanager
def drafting_in(folder: str) -> Iterator[None]:
    """Keeps this thread's drafts in one folder, wherever their outputs are."""
    token = _PLACE.set(folder)
    try:
        yield
    finally:
        _PLACE.reset(token)


@contextlib.contextmanager
def _drafting(folder: str, output: str) -> Iterator[str]:
    """Yields a free path on the disk of `folder`. What is left there is removed, and its errors name `output`."""
    folder = _PLACE.get() or folder
    remove_stale_drafts(folder)
    try:
        lock = None
        while lock is None:  # another run may take a new folder for a stale one, before it is locked
            holder = os.path.join(folder, f".seqlab-{os.urandom(8).hex()}.part")
            os.mkdir(holder, 0o700)
            lock = _locked(holder, is_own=True)
        try:
            yield os.path.join(holder, _DRAFT)
        finally:
            _remove(holder, lock)
    except OSError as error:
        if error.errno is not None and str(error.filename or holder).startswith(holder):
            raise OSError(error.errno, error.strerror, output) from None
        raise


def remove_stale_drafts(folder: str) -> None:
    """Removes the drafts that this user's dead runs have left in a folder."""
    names: list[str] = []
    if folder not in _crowded_folders:
        with contextlib.suppress(OSError):
            names = os.listdir(folder)
    if len(names) > _CROWDED:
        _crowded_folders.add(folder)
    for name in filter(_NAME.fullmatch, names):
        holder = os.path.join(folder, name)
        with contextlib.suppress(OSError):
            if os.lstat(holder).st_uid != os.geteuid() or os.path.islink(holder):
                continue
            if not os.path.isdir(holder):  # no run writes a draft outside a holder, so none is at work on this one
                os.unlink(holder)
            elif (lock := _locked(holder, is_own=False)) is not None:
                _remove(holder, lock)


def _locked(holder: str, *, is_own: bool) -> int | None:
    """The descriptor that holds a folder's lock, or None if another run has the lock or has removed the folder."""
    try:
        lock = os.open(os.path.join(holder, _LOCK), os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        return None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        is_held = os.path.samestat(os.fstat(lock), os.stat(os.path.join(holder, _LOCK)))
    except (BlockingIOError, FileNotFoundError):
        is_held = False
    except OSError:  # some network file systems have no locks, and there no draft is known to be stale
        is_held = is_own
    if is_held:
        return lock
    os.close(lock)
    return None


def _remove(holder: str, lock: int) -> None:
    """Removes the draft, the lock and then their folder. The lock is closed first, since NFS keeps an open file."""
    with contextlib.suppress(OSError):
        try:
            for path in (os.path.join(holder, name) for name in os.listdir(holder) if name != _LOCK):
                if os.path.isdir(path):
                    import shutil

                    shutil.rmtree(path)
                else:
                    os.unlink(path)
            os.unlink(os.path.join(holder, _LOCK))
        finally:
            os.close(lock)
        os.rmdir(holder)
