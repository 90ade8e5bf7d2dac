"""CRF++ templates, expanded to strings."""

from __future__ import annotations

import re
from collections.abc import Sequence

from seqlab.reference.hashing import mix

_PRIME = 2**61 - 1
_BASE = 0x1A2F_6C53_9D47_E8B5


def attributes(template: str, sentence: Sequence[Sequence[str]], kind: str) -> list[list[str]]:
    """Each token's attributes from the lines of one kind: "U", or "B" for the transition into the token."""

    def expanded(line: str, t: int) -> str:
        def cell(found: re.Match[str]) -> str:
            place = t + int(found[1])
            if place < 0:
                return f"_B{place}"
            if place >= len(sentence):
                return f"_B+{place - len(sentence) + 1}"
            return sentence[place][int(found[2])]

        return re.sub(r"%x\[(-?\d+),(\d+)\]", cell, line)

    lines = [line for line in template.split("\n") if line.startswith(kind) and (kind == "U" or "%" in line)]
    return [[expanded(line, t) for line in lines if kind == "U" or t > 0] for t in range(len(sentence))]


def attribute_key(attribute: str) -> int:
    value = 0
    for character in attribute:
        value = (value * _BASE + ord(character) + 1) % _PRIME
    return mix(mix(value, _PRIME), _BASE)
