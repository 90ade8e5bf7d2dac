from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.plain_text_options import plain_text, read_text


@click.command("brown")
@options.whole_number("--clusters", 1000, "The number of classes.")
@options.whole_number("--passes", 2, "How often each word may move to a better class.", lowest=0)
@plain_text
def command(**given: Any) -> None:
    """Put the words of plain text in Brown clusters.

    TEXT is files or folders, or - for standard input. The output has wcluster's paths format.
    """
    text, output = read_text(given), given.pop("output")
    seqlab.words.brown(text, **given).save(output)
