"""Unpacks a corpus, or its first part."""

import lzma
import math
import tarfile
import tempfile
from pathlib import Path

from harness.processes import call


def unpack(packed, member, target, fraction):
    if not packed.is_file():
        raise SystemExit(f"{packed} is missing; bench/README.md lists the corpora")
    target.parent.mkdir(parents=True, exist_ok=True)
    call(_unpack, packed, member, target, fraction)


def _unpack(packed, member, target, fraction):
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, member or target.name)
        if member is None:
            draft.write_bytes(lzma.decompress(packed.read_bytes()))
        else:
            with tarfile.open(packed) as archive:
                archive.extractall(scratch, filter="data")
        if fraction < 1:
            _cut(draft, fraction)
        draft.rename(target)


def _cut(path, fraction):
    """Keeps the first documents of a folder, or the first blocks between blank lines of a file."""

    def first(items):
        return items[: math.ceil(fraction * len(items))]

    if path.is_dir():
        kept = set(first(sorted({file.stem for file in path.iterdir()})))
        for file in list(path.iterdir()):
            if file.stem not in kept:
                file.unlink()
    else:
        path.write_bytes(b"\n\n".join(first(path.read_bytes().strip().split(b"\n\n"))) + b"\n\n")
