from __future__ import annotations

import json
import os
from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.outputs import check_output
from seqlab.cli.scoring_options import Sides, criterion_option, json_option, names_a_model, predicted_reading


@click.command("eval")
@click.argument("gold")
@click.argument("predicted", required=False)
@options.model("Score this model's spans, in place of PREDICTED.", required=False)
@criterion_option
@click.option(
    "--scheme",
    type=click.Choice(["bio", "bioes", "bilou"]),
    help="For seqeval-strict, the labels' scheme.  [default: told from their prefixes]",
)
@click.option(
    "--missing",
    type=click.Choice(["error", "skip", "empty"]),
    help="What to do with a document that only one side has.  [default: error, or as the official scorer does]",
)
@click.option("--breakdown", is_flag=True, help="Also score single-word and multi-word spans apart.")
@click.option(
    "--training",
    multiple=True,
    metavar="DATA",
    help="Also score apart the spans that are seen in this data, and the unseen ones. May be repeated.",
)
@options.whole_number("--sentences", None, "How many the corpus has, for MEDDOCAN's leak.")
@click.option("--html", metavar="FILE", help="Also write a page that shows the mistakes. It holds the notes' text.")
@json_option
@options.reading
@options.relabel
@predicted_reading
@options.threads
@options.verbosity
def command(
    gold: str,
    predicted: str | None,
    model: str | None,
    training: tuple[str, ...],
    html: str | None,
    as_json: bool,
    threads: int,
    **rest: Any,
) -> None:
    """Score predictions against gold annotations.

    Prints precision, recall and F1, overall and by type. PREDICTED may be a .seqlab file. --format, --encoding and
    the options for columns describe GOLD and --training; --relabel applies to both sides.
    """
    if (predicted is None) == (model is None):
        raise click.UsageError("give either PREDICTED or -m MODEL")
    if predicted is not None and names_a_model(predicted):
        predicted, model = None, predicted
    inputs = [gold, *filter(None, [predicted]), *training]
    if inputs.count("-") > 1:
        raise click.UsageError("only one of GOLD and PREDICTED can be standard input")
    check_output("-", inputs=inputs, files=[model])
    if html is not None:
        if html == "-" or os.path.isdir(html) or html.endswith(os.sep):
            raise click.UsageError("--html must name a file, such as report.html")
        check_output(html, inputs=inputs, files=[model])

    scoring = {name: rest.pop(name) for name in ("criterion", "scheme", "missing", "breakdown", "sentences")}
    tagger, sides = None if model is None else seqlab.Tagger.load(model), Sides(rest, threads)
    expected = sides.gold(gold)
    if tagger is None:
        found = sides.read(str(predicted), gold)
    else:
        found = sides.tagged(tagger, expected, confidence=html is not None)
    scoring["training"] = sides.gold(*training) if training else None
    if html is None:
        scores = seqlab.evaluate(expected, found, **scoring)
    else:
        title = " on ".join(os.path.basename(os.path.abspath(name)) for name in (str(model or predicted), gold))
        page = seqlab.report(expected, found, title=title, **scoring | {"breakdown": True})
        page.save(html)
        scores = page.scores
    click.echo(json.dumps(scores.to_dict()) if as_json else str(scores))
