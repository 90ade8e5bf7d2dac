from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.inputs import read_all
from seqlab.cli.messages import logger
from seqlab.cli.outputs import check_model_output
from seqlab.cli.redact_options import finding_options

if TYPE_CHECKING:
    from seqlab.models.recall import Curve

_SHOWN = (0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999)


@click.command("dial")
@click.argument("data", nargs=-1)
@options.model()
@click.option("-o", "--output", metavar="MODEL", help="Save a copy of the model whose curve is measured on DATA.")
@finding_options
@options.reading
@options.relabel
@options.patient_from
@options.threads
@options.verbosity
def command(
    data: tuple[str, ...],
    model: str,
    output: str | None,
    recall: float | None,
    kinds: dict[str, str],
    repeats: bool,
    fixed_forms: bool,
    threads: int,
    **reading: Any,
) -> None:
    """Show or check the recall and precision of redact.

    With no DATA it shows the model's curve. DATA is annotated notes that the model has not seen: it then counts
    what redact would leave of their identifiers, or with -o measures a new curve on them.
    """
    from seqlab.deid.checking import calibrate, measure

    if output is not None:
        if not data:
            raise click.UsageError("-o needs DATA: annotated notes to measure the new curve on")
        check_model_output(output, inputs=data, files=[model])
    tagger = seqlab.Tagger.load(model)
    if data and output is None:
        found = measure(
            read_all(data, reading),
            tagger,
            recall=recall,
            kinds=kinds,
            repeats=repeats,
            fixed_forms=fixed_forms,
            threads=threads,
        )
        return click.echo(found)
    if output is not None:
        tagger = calibrate(read_all(data, reading), tagger, threads=threads)
        tagger.save(output)
        logger.info("Saved %s", output)
    if tagger.curve is None:
        raise seqlab.ModelError("the model has no recall curve; measure one with: seqlab dial -m MODEL DATA -o NEW")
    return click.echo(_table(tagger.curve, recall))


def _table(curve: Curve, recall: float | None) -> str:
    from seqlab.base.layout import Layout, percent

    usual = [*(level for level in _SHOWN if level < curve.highest), curve.highest]
    settings = {level: curve.setting_for(level) for level in (usual if recall is None else [recall])}
    rows = [
        [f"{level:g}", f"{threshold:g}" if threshold <= 1 else "none", *map(percent, figures)]
        for level, (threshold, *figures) in settings.items()
    ]
    source = f"Measured on {curve.spans:,} spans in {curve.documents:,} documents, by {curve.source}"
    return Layout(["--recall", "threshold", "lower bound", "recall", "precision"], [rows], [source]).text()
