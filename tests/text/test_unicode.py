import sys
import unicodedata

import pytest

from seqlab._core.text import describe_characters, unicode_version
from seqlab.reference.unicode import char_kind, fold_case

KINDS = ["space", "newline", "upper", "lower", "letter", "ideograph", "digit", "mark", "other"]


def describe(text):
    kinds, folded = describe_characters(text)
    return [(KINDS[kind], chr(code)) for kind, code in zip(kinds.tolist(), folded.tolist(), strict=True)]


@pytest.mark.skipif(unicodedata.unidata_version != unicode_version, reason="this Python has other Unicode data")
def test_the_table_is_what_its_generator_would_write():
    # Above the first two planes the kinds come in long runs.
    text = "".join(map(chr, [*range(0x20000), *range(0x20000, sys.maxunicode, 31), sys.maxunicode]))
    assert describe(text) == [(char_kind(char), fold_case(char)) for char in text]


@pytest.mark.parametrize(
    ("code", "kind", "folded"),
    [
        (0, "space", 0),
        (0xFEFF, "space", 0xFEFF),
        (0x85, "newline", 0x85),
        (ord("Ñ"), "upper", ord("ñ")),
        (ord("ς"), "lower", ord("σ")),
        (ord("ẞ"), "upper", ord("ß")),
        (ord("ß"), "lower", ord("ß")),
        (ord("한"), "letter", ord("한")),
        (ord("药"), "ideograph", ord("药")),
        (0x663, "digit", 0x663),
        (0x301, "mark", 0x301),
        (ord("²"), "other", ord("²")),
        (0xD800, "other", 0xD800),
        (0x10FFFF, "other", 0x10FFFF),
    ],
)
def test_kinds_and_folding(code, kind, folded):
    assert describe(chr(code)) == [(kind, chr(folded))]
