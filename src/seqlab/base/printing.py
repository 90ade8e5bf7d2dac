"""Keeps the names that users chose from acting on a terminal."""


def printable(name: str) -> str:
    """A label or file name with its control characters escaped, so that it stays text on a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)
