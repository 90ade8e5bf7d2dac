from __future__ import annotations

import os
from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.inputs import check_patients, read_all
from seqlab.cli.lstm_options import LSTM_OPTIONS, lstm_options
from seqlab.cli.messages import bars_wanted, logger
from seqlab.cli.online_options import ONLINE_OPTIONS, online_options
from seqlab.cli.outputs import check_model_output
from seqlab.cli.training_options import take_training, training_options

_NOT_NEGATIVE = click.FloatRange(min=0)

_LINEAR_OPTIONS = ["solver", "tolerance", "max_iterations", "min_count", "all_pairs"]
_OPTIONS = {
    "crf": [*_LINEAR_OPTIONS, "c1", "c2", "label_weights"],
    "ssvm": [*_LINEAR_OPTIONS, "c", "costs", "epsilon"],
    "lstm": LSTM_OPTIONS,
    **ONLINE_OPTIONS,
}


def _parse_rules(_: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, float] | None:
    rules = {}
    for rule in options.each_rule(values):
        name, _equals, number = (part.strip() for part in rule.rpartition("="))
        if not name or name in rules:
            raise click.BadParameter(
                f"{rule!r} must be {str(option.metavar).removesuffix(',...')}, once for each label"
            )
        rules[name] = click.FLOAT(number)
    return rules or None


def _parse_costs(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[tuple[str, ...], float] | None:
    rules = _parse_rules(context, option, values) or {}
    for name in rules:
        if name.count("/") != 1:
            raise click.BadParameter(f"{name!r} must be two labels with a slash between, as in Disease/O=2")
    return {tuple(name.split("/")): cost for name, cost in rules.items()} or None


def _learner_settings(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Takes the learners' options out of `given`."""
    every = dict.fromkeys(option for listed in _OPTIONS.values() for option in listed)
    settings = {option: value for option in every if (value := given.pop(option)) is not None}
    for option in settings:
        if option not in _OPTIONS[name]:
            flag = next(one.opts[0] for one in click.get_current_context().command.params if one.name == option)
            takers = " or ".join(other for other, listed in _OPTIONS.items() if option in listed)
            raise click.UsageError(f"{flag} goes with --learner {takers}, not {name}")
    return {option.removeprefix("lstm_"): value for option, value in settings.items()}


@click.command("train")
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
@click.option("--c1", type=_NOT_NEGATIVE, metavar="X", help="The L1 penalty, as in CRFsuite.")
@click.option(
    "--c2",
    type=_NOT_NEGATIVE,
    metavar="X",
    help="The L2 penalty, as in CRFsuite.  [default: 1; 0.25 for the built-in features alone]",
)
@click.option(
    "--c",
    type=click.FloatRange(min=0, min_open=True),
    metavar="X",
    help="The SSVM's C, as in SVM^hmm, or that of passive-aggressive.",
)
@click.option(
    "--costs",
    multiple=True,
    callback=_parse_costs,
    metavar="GOLD/PREDICTED=X,...",
    help="What a mistake costs the SSVM. Each side is a label, a type or *.",
)
@click.option("--solver", metavar="NAME", help="saga or lbfgs; for the SSVM, dual-ascent or one-slack.")
@click.option("--tolerance", type=_NOT_NEGATIVE, metavar="X", help="Stop this near the optimum, as a fraction.")
@click.option("--max-iterations", type=click.IntRange(min=0), metavar="N", help="Stop here, converged or not.")
@click.option("--min-count", type=click.IntRange(min=0), metavar="N", help="Drop features that are rarer.")
@click.option(
    "--all-pairs/--seen-pairs",
    default=None,
    help="Weight each feature for every label, or those seen with it.",
)
@click.option(
    "--label-weights",
    multiple=True,
    callback=_parse_rules,
    metavar="LABEL=X,...",
    help="How much a mistake on a label or a type counts.",
)
@online_options
@lstm_options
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
    from seqlab.learners.registry import by_name, usual_learner

    if weights is not None and len(weights) != len(data):
        raise click.UsageError(f"--weights needs one number for each DATA: {len(data)}, not {len(weights)}")
    shared, texts, files = take_training(rest)
    reads: dict[str, Any] = {"inputs": [*data, *texts, *filter(None, [dev])], "files": [start, *files]}
    check_model_output(output, **reads)
    earlier = None if start is None else seqlab.Tagger.load(start)
    learner = shared.pop("learner") or usual_learner(shared["preset"], earlier)
    settings = _learner_settings(learner, rest)
    if learner == "lstm":
        check_model_output(settings.setdefault("checkpoint", f"{output}.checkpoint"), **reads)
        if os.path.realpath(settings["checkpoint"]) == os.path.realpath(output):
            raise click.UsageError("--checkpoint and -o must be two files")
    estimator = by_name(learner, earlier or shared["features"], bool(texts), shared["preset"], **settings)
    estimator._check()
    reading = rest
    if unknown_label is not None:
        # A rule lets the label stand among B and I labels, and shields it from the rule for all the rest.
        reading = rest | {"relabel": {unknown_label: unknown_label} | (rest["relabel"] or {})}
    parts = [read_all(data, reading)] if weights is None else [read_all([source], reading) for source in data]
    documents = [document for part in parts for document in part]
    check_patients(documents, rest)
    tagger = seqlab.train(
        documents,
        learner=estimator,
        dev=None if dev is None else read_all([dev], rest),
        start=earlier,
        unknown_label=unknown_label,
        weights=weights and [weight for weight, part in zip(weights, parts, strict=True) for _ in part],
        dial=dial,
        threads=threads,
        seed=seed,
        progress=bars_wanted(),
        **shared,
    )
    tagger.save(output)
    if learner == "lstm":
        os.unlink(settings["checkpoint"])
    logger.info("Saved %s", output)
