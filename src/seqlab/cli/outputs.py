"""Checks where a command will write, before it starts work."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterator, Sequence

from seqlab.errors import SeqlabError
from seqlab.files import split_name

Identity = tuple[int, int]


def check_output(output: str, *, inputs: Sequence[str], model: str | None = None) -> None:
    """Refuses an output that cannot be written, or that is or holds something the command reads."""
    if output != "-":
        _check_writable(output)
    written = _identity(sys.stdout.fileno() if output == "-" else output)
    if written is not None and any(written == _identity(place) for place in _places_read(inputs, model)):
        name = "standard output" if output == "-" else output
        raise SeqlabError(f"writing to {name} would overwrite this command's input; choose another output")


def check_model_output(output: str, *, inputs: Sequence[str]) -> None:
    if output == "-" or output.endswith(os.sep) or os.path.isdir(output):
        raise SeqlabError(f"{output} does not name a file; a model is one file, such as -o notes.seqlab")
    check_output(output, inputs=inputs)


def _places_read(inputs: Sequence[str], model: str | None) -> Iterator[str | int]:
    from seqlab.formats import input_files

    if "-" in inputs:
        yield sys.stdin.fileno()
    for file in input_files(inputs) + ([] if model is None else [model]):
        yield file
        for name in (os.path.abspath(file), os.path.realpath(file)):
            if split_name(name).extension in (".txt", ".ann"):  # what writing a folder replaces
                yield os.path.dirname(name)


def _identity(place: str | int) -> Identity | None:
    """The same for all names of a file or folder. A terminal or a pipe has none: it cannot be overwritten."""
    try:
        status = os.stat(place)
    except FileNotFoundError:
        return None
    stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if stored else None


def _check_writable(output: str) -> None:
    if not output:
        raise SeqlabError("the output's name is empty")
    if os.path.exists(output) and not os.access(output, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), output)
    if os.path.exists(output) and not os.path.isfile(output):
        return
    # Only trying tells: permissions say nothing of a read-only file system, or of root.
    probe = os.path.join(os.path.dirname(os.path.realpath(output)), f".seqlab-{os.urandom(8).hex()}.probe")
    try:
        open(probe, "xb").close()
    except FileNotFoundError:
        raise SeqlabError(f"cannot write {output}: its folder does not exist") from None
    except OSError as error:
        raise SeqlabError(f"cannot write {output}: {error.strerror}") from None
    os.unlink(probe)
