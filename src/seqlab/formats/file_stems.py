"""Names for the files of a folder that has some for each document."""

from __future__ import annotations

import unicodedata

_RESERVED = frozenset('/\\:*?"<>|')
_LONGEST_NAME = 200  # bytes, leaving room for a number and an extension
_DEVICE_NAMES = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(1, 10))}


class FileStems:
    """Turns ids into names that stay in their folder and differ even where letter case does not count."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, id: str) -> str:
        stem = id if _is_safe(id) else "".join(c if _is_safe(c) else _escaped(c) for c in id)
        if stem[0] in ".-" or stem.lower() in _DEVICE_NAMES:  # hidden, an option, or no file on Windows
            stem = _escaped(stem[0]) + stem[1:]
        if len(data := stem.encode()) > _LONGEST_NAME:
            stem = data[:_LONGEST_NAME].decode(errors="ignore")
        name, key = stem, _folded(stem)
        while _folded(name) in self._uses:
            self._uses[key] += 1
            name = f"{stem}~{self._uses[key]}"
        self._uses[_folded(name)] = 1
        return name


def _is_safe(name: str) -> bool:
    return name.isprintable() and _RESERVED.isdisjoint(name)


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode(errors="surrogatepass"))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
