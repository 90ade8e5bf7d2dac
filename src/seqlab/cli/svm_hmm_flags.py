"""What the two SVM^hmm commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from seqlab._core.svm_hmm import DataSummary

SETTINGS = {"help_option_names": ["-?", "--help"]}  # -h means something else there

verbosity = click.option("-v", "verbosity", type=int, default=1, metavar="N", help="0 prints less.  [default: 1]")
beam = click.option(
    "--b", type=click.IntRange(min=0), expose_value=False, metavar="N", help="A beam width. Decoding stays exact."
)


def lacking(flag: str, meaning: str, *, only: str | None = None) -> Callable[[Any], Any]:
    """A flag of SVM^hmm's that is refused by name, unless it asks for the one thing that is on offer."""

    def check(_: click.Context, __: click.Parameter, value: str | None) -> None:
        if value not in (None, only):
            offer = "leave it out" if only is None else f"only {flag} {only} is"
            raise click.UsageError(f"{flag} {value} ({meaning}) is not supported; {offer}")

    return click.option(flag, f"flag_{ord(flag[1])}", hidden=True, expose_value=False, callback=check)


def described(summary: DataSummary) -> str:
    return (
        f"{summary.sequences} examples, {summary.tokens} tokens, "
        f"{summary.highest_feature} features, {summary.highest_label} classes"
    )
