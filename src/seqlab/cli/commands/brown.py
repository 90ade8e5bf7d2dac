from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli.plain_text_options import plain_text, read_text, size


@click.command("brown")
@size("--clusters", 1000, "The number of classes.")
@click.option(
    "--passes",
    type=click.IntRange(min=0),
    default=2,
    show_default=True,
    metavar="N",
    help="How often each word may move to a better class.",
)
@plain_text
def command(**given: Any) -> None:
    """Cluster the words of plain text, and write wcluster's paths format.

    TEXT is files or folders, or - for standard input.
    """
    text, output = read_text(given), given.pop("output")
    seqlab.words.brown(text, **given).save(output)
