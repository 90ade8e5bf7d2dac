"""Where an output waits until it is whole: in a hidden folder that only its owner can enter.

The draft inside has the permissions of any new file or folder, and keeps them when it is moved to its place. Its
writer holds a lock beside it. The system frees the lock of a killed process, which tells a later run what to remove.
"""

from __future__ import annotations

import contextlib
import contextvars
import fcntl
import os
import re
from collections.abc import Iterator

_NAME = re.compile(r"\.seqlab-[0-9a-f]{16}\.part")
_DRAFT, _LOCK = "draft", "lock"
_CROWDED = 1000

_PLACE = contextvars.ContextVar("drafts", default="")
# These are searched only once, or writing many files to one folder would take quadratic time.
_crowded_folders: set[str] = set()


@contextlib.contextmanager
def drafting_in(folder: str) -> Iterator[None]:
    """Keeps this thread's drafts in one folder, wherever their outputs are."""
    token = _PLACE.set(folder)
    try:
        yield
    finally:
        _PLACE.reset(token)


@contextlib.contextmanager
def drafting(folder: str, output: str) -> Iterator[str]:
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
    """Removes those of this user's runs that are no longer alive."""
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
    """The descriptor that holds its lock, or None if another run has the lock or has removed the folder."""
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
    """The lock goes after the draft, and is closed before the folder goes, since NFS keeps a file that is open."""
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
