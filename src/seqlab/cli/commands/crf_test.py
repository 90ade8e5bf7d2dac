from __future__ import annotations

import click

import seqlab
from seqlab.base.file_writing import writing
from seqlab.cli.numbers import ABOVE_ZERO
from seqlab.cli.outputs import check_output
from seqlab.compat import crfpp

_MOST_PATHS = 100_000


@click.command("crf_test")
@click.argument("files", nargs=-1)
@click.option("-m", "--model", required=True, metavar="MODEL", help="A model of CRF++, binary or text.")
@click.option("-n", "--nbest", type=click.IntRange(0, _MOST_PATHS), default=0, metavar="N", help="The N best paths.")
@click.option(
    "-v",
    "--verbose",
    type=click.IntRange(0, 9),
    default=0,
    metavar="N",
    help="1 adds the probabilities of the path and its labels, and 2 those of all labels.",
)
@click.option("-c", "--cost-factor", type=ABOVE_ZERO, default=1.0, metavar="X", help="Scales scores.")
@click.option("-o", "--output", default="-", metavar="FILE", help="[default: standard output]")
@click.version_option(seqlab.__version__, message="seqlab %(version)s, for CRF++ of 0.59")
def command(files: tuple[str, ...], model: str, nbest: int, verbose: int, cost_factor: float, output: str) -> None:
    """Label CRF++'s data, with its flags and files.

    Prints each line of FILES, or of standard input, with its label added.
    """
    files = files or ("-",)
    check_output(output, files=[model, *files])
    labeller = crfpp.labeller_for(model, n_best=nbest, verbosity=verbose, cost_factor=cost_factor)
    with writing(output) as stream:

        def write(labelled: bytes) -> None:
            stream.write(labelled)
            if output == "-":
                stream.flush()  # a program at the other end may be waiting for this sentence

        for path in files:
            crfpp.label(labeller, path, write)
