"""Progress bars on standard error, which cost a short job nothing."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from seqlab.base.logging import logger

if TYPE_CHECKING:
    from tqdm import tqdm

# Importing tqdm takes longer than many jobs do, so it waits until the work has lasted this long.
DELAY_SECONDS = 0.3
LOG_SECONDS = 60.0

Item = TypeVar("Item")


class Progress:
    """Counts finished work, and draws a bar once the work has proved long."""

    def __init__(
        self, description: str, unit: str, total: int | None, enabled: bool, done: int = 0, logs: bool = False
    ) -> None:
        self._description = description
        self._unit = unit
        self._total = total
        self._enabled = enabled
        self._logs = logs
        self._done = self._done_before = done
        self._started = self._logged = time.monotonic()
        self._bar: tqdm[NoReturn] | None = None

    def update(self, count: int = 1, note: str = "") -> None:
        """Adds `count` finished units. `note`, such as the latest loss, is shown after the bar."""
        self._done += count
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(count)
        elif self._enabled and time.monotonic() - self._started >= DELAY_SECONDS:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._description,
                **self._units(),
                total=self._total,
                initial=self._done,
                postfix=note or None,
                file=sys.stderr,
                leave=False,
                dynamic_ncols=True,
            )
        elif self._logs and time.monotonic() - self._logged >= LOG_SECONDS:
            from tqdm import tqdm

            self._logged = time.monotonic()
            facts = {"initial": self._done_before, "postfix": note, **self._units()}
            line = tqdm.format_meter(
                self._done, self._total or 0, self._logged - self._started, 0, self._description, **facts
            )
            logger.info("%s", line)

    def _units(self) -> dict[str, Any]:
        return {"unit": "B", "unit_scale": True} if self._unit == "bytes" else {"unit": f" {self._unit}"}

    def counting(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yields the items, and counts each as it passes."""
        for item in items:
            yield item
            self.update()

    def close(self) -> None:
        """Wipes the bar from the screen."""
        if self._bar is not None:
            self._bar.close()


@contextlib.contextmanager
def progress_bar(
    description: str, *, unit: str, total: int | None = None, enabled: bool, done: int = 0, logs: bool = False
) -> Iterator[Progress]:
    """Yields a counter for one piece of work. `unit` is a plural, such as "documents".

    done: how much an earlier run has done.
    logs: where there is no bar, logs a line each minute.
    """
    with contextlib.closing(Progress(description, unit, total, enabled, done, logs)) as progress:
        yield progress


def print_above_bars(line: str) -> None:
    """Writes a line to standard error without tearing a bar that is on the screen."""
    if "tqdm" in sys.modules:
        sys.modules["tqdm"].tqdm.write(line, file=sys.stderr)
    else:
        print(line, file=sys.stderr, flush=True)
