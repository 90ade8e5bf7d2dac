"""What the files of clusters, neighbours and vectors share."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from seqlab.base.files import StrPath, writing
from seqlab.formats.inputs import Input, check_encoding


def opened(path: StrPath, encoding: str) -> Input:
    check_encoding(encoding)
    return Input(os.fspath(path), "", encoding)


def rows(file: Input) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that is not blank. Tabs part them, or else blanks."""
    for number, line in file.lines():
        if line := line.strip(" \t"):
            yield number, [field.strip(" ") for field in line.split("\t")] if "\t" in line else line.split(" ")


def write_lines(path: StrPath, lines: Iterable[str]) -> None:
    with writing(os.fspath(path)) as stream:
        stream.writelines(f"{line}\n".encode(errors="backslashreplace") for line in lines)


# The standard formats have no room to say that they hold only words which passed the privacy rule. A leading
# zero on their first number says so, and other programs read it as the same number.


def marked(number: int, private: bool) -> str:
    return f"0{number}" if private else str(number)


def is_marked(number: str) -> bool:
    return number[:1] == "0" and number[1:2] not in ("", "0")
