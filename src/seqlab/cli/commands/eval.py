from __future__ import annotations

import json
from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.inputs import read_all
from seqlab.cli.messages import document_bar
from seqlab.cli.outputs import check_output


@click.command("eval")
@click.argument("gold")
@click.argument("predicted", required=False)
@click.option(
    "-m",
    "--model",
    callback=options.model_path,
    metavar="MODEL",
    help="Score this model's spans, in place of PREDICTED.",
)
@click.option(
    "--criterion",
    type=options.NameIn("seqlab.scoring", "CRITERIA"),
    default="exact",
    help="When a span counts as right.  [default: exact]",
)
@click.option("--json", "as_json", is_flag=True, help="Print unrounded fractions as JSON.")
@options.reading
@options.relabel
@click.option("--predicted-format", type=options.FORMAT, help="As --format, for PREDICTED.")
@click.option("--predicted-encoding", default="utf-8", metavar="NAME", help="As --encoding, for PREDICTED.")
@click.option("--predicted-label-column", metavar="COLUMN", help="As --label-column, for PREDICTED.")
@options.threads
@options.verbosity
def command(
    gold: str,
    predicted: str | None,
    model: str | None,
    criterion: str,
    as_json: bool,
    threads: int,
    **reading: Any,
) -> None:
    """Score predictions against gold annotations.

    Prints precision, recall and F1, overall and by type. --format, --encoding and --label-column describe
    GOLD; --relabel applies to both sides.
    """
    if (predicted is None) == (model is None):
        raise click.UsageError("give either PREDICTED or -m MODEL")
    if gold == predicted == "-":
        raise click.UsageError("only one of GOLD and PREDICTED can be standard input")
    predicted_reading = {name: reading.pop(f"predicted_{name}") for name in ["format", "encoding", "label_column"]}
    predicted_sources = [] if predicted is None else [predicted]
    check_output("-", inputs=[gold, *predicted_sources], files=[model])

    tagger = None if model is None else seqlab.Tagger.load(model)
    expected = read_all([gold], reading)
    if tagger is None:
        found = read_all(predicted_sources, predicted_reading)
    else:
        with document_bar("Tagging", total=len(expected)) as bar:
            found = list(bar.counting(tagger.iter_annotate(expected, threads=threads)))
    if reading["relabel"]:
        found = _relabelled(found, reading["relabel"])
    scores = seqlab.evaluate(expected, found, criterion=criterion)
    click.echo(json.dumps(scores.to_dict()) if as_json else str(scores))


def _relabelled(found: list[seqlab.Document], rules: dict[str, str | None]) -> list[seqlab.Document]:
    """A model trained with these rules already predicts the new names, so * must leave those alone."""
    from seqlab.formats.relabelling import OTHERS, checked_mapping, relabelled

    present = {span.label for document in found for span in document.spans} | {OTHERS}
    rules = {new: new for new in rules.values() if new is not None} | rules
    return list(relabelled(found, checked_mapping({old: rules[old] for old in present & rules.keys()})))
