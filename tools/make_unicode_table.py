"""Writes the core's tables of characters and of HTML entities, in src/cpp/text, from this Python's data.

The output is committed, because each Python has its own Unicode version and features must not vary by wheel.
"""

import html
import html.entities
import sys
import textwrap
import unicodedata
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TypeVar

from seqlab.reference.unicode import char_kind, composite, fold_case, plain_form

BLOCK = 128
FOLDER = Path(__file__).parents[1] / "src/cpp/text"
HEADING = "// Written by tools/make_unicode_table.py. Do not edit.\n"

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


def characters() -> str:
    chars = list(map(chr, range(sys.maxunicode + 1)))
    records, codes = number(
        (char_kind(char), int(plain_form(char) != char), ord(fold_case(char)) - ord(char)) for char in chars
    )
    blocks, block_of = number(tuple(codes[at : at + BLOCK]) for at in range(0, len(codes), BLOCK))
    plain = {ord(char): ",".join(str(ord(c)) for c in seen) for char in chars if (seen := plain_form(char)) != char}
    return (
        f'const char kUnicodeVersion[] = "{unicodedata.unidata_version}";\n'
        + array("CharRecord kCharRecords", (f"{{{kind},{changes},{shift}}}" for kind, changes, shift in records))
        + array("uint8_t kBlockOf", block_of)
        + array("uint8_t kRecordOf", (code for block in blocks for code in block))
        + array("Composition kCompositions", (f"{{{a},{b},{c}}}" for a, b, c in compositions()))
        + array("PlainForm kPlainForms", (f"{{{code},{{{seen}}}}}" for code, seen in plain.items()))
    )


def entities() -> str:
    """Those of one character whose names fit a 64-bit number. HTML reads the numbers 128 to 159 as Windows does."""
    named = sorted(
        (int.from_bytes(name[:-1].encode(), "big"), ord(char))
        for name, char in html.entities.html5.items()
        if name.endswith(";") and len(name) <= 9 and len(char) == 1
    )
    return array("Entity kEntities", (f"{{{name:#x},{code}}}" for name, code in named)) + array(
        "char32_t kWindows1252", (ord(html.unescape(f"&#{code};")) for code in range(128, 160))
    )


def main() -> None:
    (FOLDER / "unicode_table.inc").write_text(HEADING + characters())
    (FOLDER / "html_entities.inc").write_text(HEADING + entities())


if __name__ == "__main__":
    main()
