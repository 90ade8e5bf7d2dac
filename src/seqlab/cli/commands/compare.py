from __future__ import annotations

import json
from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.outputs import check_output
from seqlab.cli.scoring_options import Sides, criterion_option, json_option, names_a_model, predicted_reading


@click.command("compare")
@click.argument("gold")
@click.argument("predicted", nargs=-1)
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    callback=options.model_path,
    metavar="MODEL",
    help="A system that is a model, not a file of predictions. May be repeated.",
)
@criterion_option
@click.option(
    "--test",
    type=click.Choice(["bootstrap", "permutation", "wilcoxon"]),
    help="The first two draw whole documents. wilcoxon is the test of Tang et al., which overstates significance.  "
    "[default: bootstrap; permutation if the systems differ in under 20 documents]",
)
@options.whole_number("--samples", None, "How many to draw.  [default: 10,000; 200 for wilcoxon]", lowest=2)
@click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.95,
    metavar="X",
    help="That of the confidence intervals.  [default: 0.95]",
)
@json_option
@options.reading
@options.relabel
@options.patient_from
@predicted_reading
@options.threads
@options.seed
@options.verbosity
def command(
    gold: str, predicted: tuple[str, ...], models: tuple[str, ...], as_json: bool, threads: int, **rest: Any
) -> None:
    """Test whether one system is really better than another.

    Give two systems, each a file of predictions, a .seqlab file or -m MODEL. The first is A, and -m comes last.
    """
    if len(predicted) + len(models) != 2:
        raise click.UsageError("give two systems, each as PREDICTED or as -m MODEL")
    if [gold, *predicted].count("-") > 1:
        raise click.UsageError("only one of GOLD and PREDICTED can be standard input")
    check_output("-", inputs=[gold, *predicted], files=models)
    method = {name: rest.pop(name) for name in ("criterion", "test", "samples", "level", "seed")}
    names, sides = [*predicted, *models], Sides(rest, threads)
    taggers = {name: seqlab.Tagger.load(name) for name in names if name in models or names_a_model(name)}
    expected = sides.gold(gold)
    a, b = (
        sides.tagged(taggers[name], expected, confidence=False) if name in taggers else sides.read(name, gold)
        for name in names
    )
    result = seqlab.compare(expected, a, b, names=names, **method)
    click.echo(json.dumps(result.to_dict()) if as_json else str(result))
