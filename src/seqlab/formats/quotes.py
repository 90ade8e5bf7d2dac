"""Checks a span's offsets against the text that its file quotes for it."""

from __future__ import annotations

from collections.abc import Sequence


def misfit(text: str, fragments: Sequence[Sequence[int]], quote: str | None) -> str | None:
    """What is wrong with the offsets, if anything. White space does not count, as formats rewrite it."""
    if any(not 0 <= start < end for start, end in fragments):
        problem = "must start at 0 or later and end after their start"
    elif any(end > len(text) for _, end in fragments):
        problem = f"end past the text, which has {len(text)} characters"
    elif quote and _squeezed(quote) not in ("", _squeezed("".join(text[a:b] for a, b in fragments))):
        problem = "do not match the text quoted for them; they must count characters from 0, the end excluded"
    else:
        return None
    return f"the offsets {';'.join(f'{start}-{end}' for start, end in fragments)} {problem}"


def _squeezed(text: str) -> str:
    return "".join(text.split())
