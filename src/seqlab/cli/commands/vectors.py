from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.messages import bars_wanted
from seqlab.cli.plain_text_options import plain_text, read_text


@click.command("vectors")
@options.whole_number("--dimension", 50, "Of the vectors.")
@options.whole_number("--window", 5, "How many words on each side are context.")
@options.whole_number("--epochs", 5, "Passes over the text.")
@click.option("--skip-gram/--cbow", default=True, help="The model.  [default: skip-gram]")
@options.seed
@plain_text
def command(**given: Any) -> None:
    """Train word2vec on plain text, with gensim.

    TEXT is files or folders, or - for standard input. The output has word2vec's text format, or its binary one if
    its name ends in .bin. Only on one thread does the same seed give the same vectors.
    """
    from seqlab.words.embeddings import import_gensim

    import_gensim()
    text, output = read_text(given), given.pop("output")
    seqlab.words.vectors(text, progress=bars_wanted(), **given).save(output)
