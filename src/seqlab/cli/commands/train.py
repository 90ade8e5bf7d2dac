from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.inputs import read_all
from seqlab.cli.messages import bars_wanted, logger
from seqlab.cli.outputs import check_model_output

_NOT_NEGATIVE = click.FloatRange(min=0)


@click.command("train")
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--learner", type=click.Choice(["crf"]), expose_value=False, help="The kind of model.")
@click.option("--dev", metavar="DATA", help="Held-out data: stop when its F1 stops rising.")
@click.option("--scheme", type=click.Choice(["bio", "bioes"]), help="The labels to learn.  [default: bioes]")
@click.option("--template", metavar="FILE", help="CRF++ templates, in place of the built-in features.")
@click.option("--tokenizer", metavar="NAME", help="Split text by another rule, such as liu2017.")
@click.option("--keep-rare", is_flag=True, help="Keep rare words too. Only for public text.")
@click.option("--keep-rare-in", metavar="TYPE,...", help="Keep rare words only inside spans of these types.")
@click.option("--c1", type=_NOT_NEGATIVE, metavar="X", help="The L1 penalty, as in CRFsuite.")
@click.option("--c2", type=_NOT_NEGATIVE, metavar="X", help="The L2 penalty, as in CRFsuite.")
@click.option("--solver", metavar="NAME", help="saga, lbfgs or auto.  [default: auto]")
@click.option(
    "--tolerance", type=_NOT_NEGATIVE, metavar="X", help="Stop this near the optimum, as a fraction."
)
@click.option(
    "--max-iterations", type=click.IntRange(min=0), metavar="N", help="Stop here, converged or not."
)
@options.reading
@options.relabel
@options.threads
@options.seed
@options.verbosity
def command(
    data: tuple[str, ...],
    output: str,
    dev: str | None,
    scheme: str | None,
    template: str | None,
    tokenizer: str | None,
    keep_rare: bool,
    keep_rare_in: str | None,
    threads: int,
    seed: int,
    **rest: Any,
) -> None:
    """Train a tagger on annotated text.

    DATA is files or folders, or - for standard input. The defaults need no tuning. Because a rare word may
    be a patient's name, the model keeps only words seen in three or more documents or groups.
    """
    if keep_rare and keep_rare_in is not None:
        raise click.UsageError("give --keep-rare or --keep-rare-in, not both")
    settings = {name: rest.pop(name) for name in ["c1", "c2", "solver", "tolerance", "max_iterations"]}
    learner = seqlab.CRF(**{name: value for name, value in settings.items() if value is not None})
    rule = None if tokenizer is None else seqlab.Tokenizer(tokenizer)
    check_model_output(output, inputs=data if dev is None else [*data, dev])
    tagger = seqlab.train(
        read_all(data, rest),
        learner=learner,
        dev=None if dev is None else read_all([dev], rest),
        features=None if template is None else seqlab.Template.read(template),
        scheme=scheme,
        tokenizer=rule,
        keep_rare=keep_rare if keep_rare_in is None else [name.strip() for name in keep_rare_in.split(",")],
        threads=threads,
        seed=seed,
        progress=bars_wanted(),
    )
    tagger.save(output)
    logger.info("Saved %s", output)
