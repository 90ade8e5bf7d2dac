from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.inputs import read_all
from seqlab.cli.messages import logger
from seqlab.cli.outputs import check_model_output


@click.command("ensemble")
@click.argument("models", nargs=-1, required=True, callback=options.model_path, metavar="MODEL...")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option(
    "--weights", callback=options.parse_weights, metavar="X,...", help="How much each counts.  [default: equally]"
)
@click.option("--dev", metavar="DATA", help="Held-out data to choose the weights on.")
@options.reading
@options.relabel
@options.threads
@options.verbosity
def command(
    models: tuple[str, ...], output: str, weights: list[float] | None, dev: str | None, threads: int, **reading: Any
) -> None:
    """Join models into one that averages their scores.

    They may be any mix of CRFs, SSVMs and LSTMs that find the same types. The result is used like any other model.
    """
    check_model_output(output, inputs=[dev] if dev else [], files=models)
    held_out = None if dev is None else read_all([dev], reading)
    seqlab.ensemble(models, weights=weights, dev=held_out, threads=threads).save(output)
    logger.info("Saved %s", output)
