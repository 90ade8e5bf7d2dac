"""Reading on one thread, work on others, and the results in order on the caller's."""

from __future__ import annotations

import collections
import threading
from collections.abc import Callable, Generator, Iterator
from typing import Any, Generic, Protocol, TypeVar

Item = TypeVar("Item")

_STOP_SECONDS = 0.5


class Pending(Protocol):
    def result(self) -> Any: ...


class _Line(Generic[Item]):
    """Items that wait for their results. The reader is held back while there are enough of them."""

    def __init__(self, has_room: Callable[[int, int], bool]) -> None:
        self._has_room = has_room
        self._changed = threading.Condition()
        self._waiting: collections.deque[tuple[Item, int, Pending]] = collections.deque()
        self._size = 0
        self._is_open = True
        self._error: BaseException | None = None

    def fill(self, started: Iterator[tuple[Item, int, Pending]]) -> None:
        try:
            for entry in started:
                with self._changed:
                    self._waiting.append(entry)
                    self._size += entry[1]
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: not self._is_open or self._has_room(len(self._waiting), self._size))
                    if not self._is_open:
                        return
        except BaseException as error:
            self._error = error
        finally:
            self.close()

    def drain(self) -> Iterator[tuple[Item, Any]]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or not self._is_open)
                if not self._waiting:
                    break
                item, size, pending = self._waiting[0]
            result = pending.result()
            with self._changed:
                self._waiting.popleft()
                self._size -= size
                self._changed.notify_all()
            yield item, result
        if self._error is not None:
            raise self._error

    def close(self) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify_all()


def in_order(
    started: Iterator[tuple[Item, int, Pending]], has_room: Callable[[int, int], bool]
) -> Generator[tuple[Item, Any], None, None]:
    """Each item with its result. `started` reads an item, submits it, and gives it with its size and its future.

    has_room: whether to read on, given the number and the size of those that are under way.
    An error in reading is raised after the results that came before it.
    """
    line = _Line[Item](has_room)
    # A daemon, since it may be waiting for a pipe when the job ends.
    reader = threading.Thread(target=line.fill, args=(started,), name="seqlab-reader", daemon=True)
    reader.start()
    try:
        yield from line.drain()
    finally:
        line.close()
        reader.join(_STOP_SECONDS)
