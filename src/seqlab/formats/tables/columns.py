"""Which of a table's columns hold the text, the id and the group."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from seqlab.base.printing import printable
from seqlab.document import Source
from seqlab.errors import DataError

ROLES = ("text", "id", "group")
_MOST_LISTED = 60


class Places(NamedTuple):
    """Columns by number."""

    text: int
    id: int | None
    group: int | None
    kept: dict[str, int]

    def used(self) -> list[int]:
        return sorted({place for place in (self.text, self.id, self.group, *self.kept.values()) if place is not None})


class Columns(NamedTuple):
    """The names that the user gave. Without one, a role goes to the column that has the role's own name."""

    text: str | None = None
    id: str | None = None
    group: str | None = None
    keep: tuple[str, ...] = ()

    @property
    def are_named(self) -> bool:
        return self != NO_COLUMNS

    def name_of(self, role: str) -> str:
        return getattr(self, role) or role

    def places(self, names: Sequence[str], where: Source) -> Places:
        def find(name: str, advice: str | None) -> int | None:
            found = [at for at, other in enumerate(names) if other == name] or matching(name, names)
            if len(found) > 1:
                raise DataError(f"{where}: {len(found)} columns are named {name!r}; rename all but one")
            if not found and advice is not None:
                raise DataError(f"{where}: there is no column {name!r}; the columns are {_listed(names)}{advice}")
            return found[0] if found else None

        text = find(self.name_of("text"), ". Name the one with the notes (--text-column, text_column=)")
        id, group = (find(self.name_of(role), "" if getattr(self, role) else None) for role in ROLES[1:])
        assert text is not None
        if text in (id, group):
            raise DataError(f"{where}: the column of the notes cannot also be their id or group")
        kept = {name: place for name in self.keep if (place := find(name, "")) is not None}
        if twice := [name for name, place in kept.items() if place in (text, id, group)]:
            raise DataError(f"{where}: {twice[0]!r} is the text, the id or the group, so it is no column to keep")
        return Places(text, id, group, kept)

    def renamed(self, record: dict[str, Any], warn: Callable[[str], None]) -> dict[str, Any]:
        """A JSON object with the named keys as "text", "id" and "group"."""
        named = {role: name for role in ROLES if (name := self.name_of(role)) != role}
        if missing := [name for name in named.values() if name not in record]:
            raise DataError(f"there is no key {missing[0]!r}; {keys_of(record)}")
        others = {key: value for key, value in record.items() if key not in named.values()}
        for role in (role for role in named if role in others):
            warn(f"the key {role!r} is left out, here and elsewhere, as {named[role]!r} takes its name")
        return others | {role: record[name] for role, name in named.items()}


NO_COLUMNS = Columns()


def keys_of(record: dict[str, Any]) -> str:
    return f"the keys are {_listed(list(record))}" if record else "the object is empty"


def _listed(names: Sequence[str]) -> str:
    listed = [printable(name) for name in names if name.strip()]
    more = f" and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
    return ", ".join(listed[:_MOST_LISTED]) + more


def matching(name: str, names: Sequence[str]) -> list[int]:
    """The places of a name, whatever its letter case and the blanks around it."""
    return [at for at, other in enumerate(names) if other.strip().casefold() == name.strip().casefold()]
