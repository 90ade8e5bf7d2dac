from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.plain_text_options import plain_text, read_text


@click.command("thesaurus")
@click.option(
    "--method", type=click.Choice(["random-indexing", "hal", "cca"]), default="random-indexing", show_default=True
)
@options.whole_number("--neighbours", 20, "For each word.")
@options.whole_number("--dimension", None, "Of the vectors.  [default: 1000 for random indexing, else 100]")
@options.whole_number("--window", 2, "How many words on each side are context.")
@options.whole_number("--non-zeros", 4, "The 1s and -1s of an index vector.")
@click.option(
    "--weighting", type=click.Choice(["log", "ppmi"]), default="log", show_default=True, help="Of the counts."
)
@options.seed
@plain_text
def command(**given: Any) -> None:
    """Find each word's nearest words in plain text.

    TEXT is files or folders, or - for standard input. Each line of the output is a word and its neighbours.
    """
    text, output = read_text(given), given.pop("output")
    seqlab.words.thesaurus(text, **given).save(output)
