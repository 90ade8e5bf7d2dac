from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.messages import document_bar
from seqlab.cli.outputs import check_output


@click.command("convert")
@options.inputs
@options.output
@options.writing
@options.reading
@options.relabel
@options.verbosity
def command(inputs: tuple[str, ...], output: str, to: str | None, scheme: str | None, **reading: Any) -> None:
    """Write a corpus in another format.

    INPUT is files or folders, or - for standard input. A warning counts whatever the new format cannot hold.
    """
    check_output(output, inputs=inputs)
    with document_bar("Converting", output=output) as bar:
        seqlab.write(bar.counting(seqlab.iter_read(inputs, **reading)), output, format=to, scheme=scheme)
