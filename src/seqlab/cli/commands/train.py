from __future__ import annotations

import os
from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.inputs import check_patients, read_all
from seqlab.cli.learner_options import LearnerCommand, take_settings
from seqlab.cli.messages import bars_wanted, logger
from seqlab.cli.outputs import check_model_output
from seqlab.cli.training_options import take_training, training_options


@click.command("train", cls=LearnerCommand)
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@training_options
@click.option("--dev", metavar="DATA", help="Held-out data: stop when its F1 stops rising.")
@click.option(
    "--start",
    callback=options.model_path,
    metavar="MODEL",
    help="Train this model further. The data may bring new labels.",
)
@click.option("--unknown-label", metavar="LABEL", help="Tokens and spans with this label may have any label.")
@click.option("--weights", callback=options.parse_weights, metavar="X,...", help="How much each DATA counts.")
@click.option(
    "--dial/--no-dial", default=None, help="Measure the recall curve that redact needs.  [default: with --preset deid]"
)
@options.reading
@options.relabel
@options.patient_from
@options.threads
@options.seed
@options.verbosity
def command(
    data: tuple[str, ...],
    output: str,
    dev: str | None,
    start: str | None,
    unknown_label: str | None,
    weights: list[float] | None,
    dial: bool | None,
    threads: int,
    seed: int,
    **rest: Any,
) -> None:
    """Train a tagger on annotated text.

    DATA is files or folders, or - for standard input. The defaults need no tuning. Because a rare word may
    be a patient's name, the model keeps only words seen in three or more documents or groups.
    """
    from seqlab.training import learner_class, recipe_of

    if weights is not None and len(weights) != len(data):
        raise click.UsageError(f"--weights needs one number for each DATA: {len(data)}, not {len(weights)}")
    shared, texts, files = take_training(rest)
    reads: dict[str, Any] = {"inputs": [*data, *texts, *filter(None, [dev])], "files": [start, *files]}
    check_model_output(output, **reads)
    base, name = None if start is None else seqlab.Tagger.load(start), shared.pop("learner")
    keep_rare = shared.pop("keep_rare")
    recipe = recipe_of(**shared, start=base)
    chosen = learner_class(name, recipe)
    settings = take_settings(chosen.kind, rest)
    if "checkpoint" in chosen.options():
        check_model_output(settings.setdefault("checkpoint", f"{output}.checkpoint"), **reads)
        if os.path.realpath(settings["checkpoint"]) == os.path.realpath(output):
            raise click.UsageError("--checkpoint and -o must be two files")
    learner = chosen.for_recipe(recipe, **settings)
    learner.needs(recipe)  # so that it fails before the data is read
    reading = rest
    if unknown_label is not None:
        # A rule lets the label stand among B and I labels, and shields it from the rule for all the rest.
        reading = rest | {"relabel": {unknown_label: unknown_label} | (rest["relabel"] or {})}
    parts = [read_all(data, reading)] if weights is None else [read_all([source], reading) for source in data]
    documents = [document for part in parts for document in part]
    check_patients(documents, rest)
    tagger = seqlab.train(
        documents,
        learner=learner,
        dev=None if dev is None else read_all([dev], rest),
        start=base,
        keep_rare=keep_rare,
        unknown_label=unknown_label,
        weights=weights and [weight for weight, part in zip(weights, parts, strict=True) for _ in part],
        dial=dial,
        threads=threads,
        seed=seed,
        progress=bars_wanted(),
        **shared,
    )
    tagger.save(output)
    if "checkpoint" in settings:
        os.unlink(settings["checkpoint"])
    logger.info("Saved %s", output)
