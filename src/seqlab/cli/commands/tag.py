from __future__ import annotations

import os
import sys
from typing import Any

import click

import seqlab
from seqlab.cli import highlight, options
from seqlab.cli.messages import document_bar
from seqlab.cli.outputs import check_output


@click.command("tag")
@options.inputs
@click.option(
    "-m",
    "--model",
    required=True,
    callback=options.model_path,
    metavar="MODEL",
    help="The model file, or en-disease-chemical.",
)
@options.output
@options.writing
@click.option("--confidence", is_flag=True, help="Give each span's probability.")
@options.reading
@options.threads
@options.verbosity
def command(
    inputs: tuple[str, ...],
    model: str,
    output: str,
    to: str | None,
    scheme: str | None,
    confidence: bool,
    threads: int,
    **reading: Any,
) -> None:
    """Find entities in text.

    INPUT is files or folders, or - for standard input. A terminal shows the entities in colour; a pipe or a
    file gets JSON Lines.
    """
    from seqlab.formats import format_for_name

    if to is None and (output.endswith(os.sep) or os.path.isdir(output)):
        raise click.UsageError("to write a folder, give its format: --to brat")
    check_output(output, inputs=inputs, files=[model])
    tagger = seqlab.Tagger.load(model)
    scheme = scheme or ("plain" if tagger.scheme == "plain" else None)
    documents = seqlab.iter_read(inputs, **reading)
    with document_bar("Tagging", output=output) as bar:
        tagged = bar.counting(tagger.iter_annotate(documents, threads=threads, confidence=confidence))
        if output == "-" and to is None and sys.stdout.isatty():
            highlight.show(tagged, tagger.types)
        else:
            seqlab.write(tagged, output, format=to or format_for_name(output) or "jsonl", scheme=scheme)
