"""The kinds of one interface, by name."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

Item = TypeVar("Item")
Class = TypeVar("Class", bound=type)


class Registry(Mapping[str, Item]):
    """A table of kinds. A built-in row is "module:name", imported on first use, so that unused kinds cost nothing."""

    def __init__(self, noun: str, rows: Mapping[str, Item | str]) -> None:
        self.noun = noun
        self._rows: dict[str, Any] = dict(rows)

    def register(self, cls: Class) -> Class:
        """Adds a class from outside the package under its `kind`. It serves as a decorator."""
        name = cls.kind  # type: ignore[attr-defined]
        if repr(self.get(name, cls)) != repr(cls):  # a notebook may define its class again
            raise ValueError(f"the {self.noun} {name!r} is taken already")
        self._rows[name] = cls
        return cls

    def named(self, name: object) -> Item:
        """The item of this name. For any other name it raises ValueError, which lists the choices."""
        if not isinstance(name, str) or name not in self._rows:
            raise ValueError(f"there is no {self.noun} {name!r}; choose from {', '.join(self)}")
        return self[name]

    def __getitem__(self, name: str) -> Item:
        row = self._rows[name]
        if isinstance(row, str):
            module, _, attribute = row.partition(":")
            row = getattr(importlib.import_module(module), attribute)
        item: Item = row
        return item

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)
