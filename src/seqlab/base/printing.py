"""Keeps the names that users chose from acting on a terminal."""

import re

# Control characters, line separators, the marks that reorder text, and lone surrogates.
_UNSAFE = "\r\n|[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(name: str) -> str:
    """A label or file name with its control characters escaped, so that it stays text on a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)


def escape(text: str, *, keep: str = "\n\t") -> str:
    """Spells out the unsafe characters that are not in `keep`. CR LF counts as a plain line break."""

    def spelled(match: re.Match[str]) -> str:
        return match[0][-1] if match[0][-1] in keep else printable(match[0])

    return re.sub(_UNSAFE, spelled, text)


def abridged(names: list[str], shown: int = 3) -> str:
    """The first few names, for a message, with dots if there are more."""
    return ", ".join(names[:shown]) + (", ..." if len(names) > shown else "")
