"""Writes src/cpp/text/unicode_table.inc from this Python's Unicode data.

The output is committed, because each Python has its own Unicode version and features must not vary by wheel.
"""

import sys
import textwrap
import unicodedata
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TypeVar

from seqlab.reference.unicode import char_kind, composite, fold_case

BLOCK = 128
OUTPUT = Path(__file__).parents[1] / "src/cpp/text/unicode_table.inc"

T = TypeVar("T", bound=Hashable)


def number(values: Iterable[T]) -> tuple[list[T], list[int]]:
    """The distinct values, and each value's place among them."""
    places: dict[T, int] = {}
    numbers = [places.setdefault(value, len(places)) for value in values]
    return list(places), numbers


def array(declaration: str, items: Iterable[object]) -> str:
    lines = textwrap.wrap(" ".join(f"{item}," for item in items), 180)
    return "\n".join([f"const {declaration}[] = {{", *(line.replace(" ", "") for line in lines), "};\n"])


def compositions() -> list[tuple[int, int, int]]:
    """Each pair that composes, and its composite. Hangul is left to arithmetic."""
    found = []
    for char in map(chr, [*range(0xAC00), *range(0xD7A4, sys.maxunicode + 1)]):
        *start, last = unicodedata.normalize("NFD", char)
        first = unicodedata.normalize("NFC", "".join(start))
        if len(first) == 1 and composite(first, last) == char:
            found.append((ord(first), ord(last), ord(char)))
    return sorted(found)


def main() -> None:
    chars = map(chr, range(sys.maxunicode + 1))
    records, codes = number((char_kind(char), ord(fold_case(char)) - ord(char)) for char in chars)
    blocks, block_of = number(tuple(codes[at : at + BLOCK]) for at in range(0, len(codes), BLOCK))
    OUTPUT.write_text(
        "// Written by tools/make_unicode_table.py. Do not edit.\n"
        f'const char kUnicodeVersion[] = "{unicodedata.unidata_version}";\n'
        + array("CharRecord kCharRecords", (f"{{{kind},{shift}}}" for kind, shift in records))
        + array("uint8_t kBlockOf", block_of)
        + array("uint8_t kRecordOf", (code for block in blocks for code in block))
        + array("Composition kCompositions", (f"{{{a},{b},{c}}}" for a, b, c in compositions()))
    )


if __name__ == "__main__":
    main()
