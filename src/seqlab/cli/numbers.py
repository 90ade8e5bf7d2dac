"""Types of numeric options. Unlike `options`, it costs a command nothing to import."""

from __future__ import annotations

import math
from typing import Any

import click


class _AboveZero(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):  # click finds it in every range
            self.fail(f"{value} is not a number.", param, ctx)
        return number


ABOVE_ZERO = _AboveZero(min=0, min_open=True)
