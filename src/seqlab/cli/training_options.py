"""The options that `train` and `tune` share."""

from __future__ import annotations

from typing import Any, NamedTuple

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.feature_options import feature_options, take_features
from seqlab.cli.unlabelled_options import take_unlabelled, unlabelled_options

training_options = options.together(
    click.option(
        "--learner", type=options.NameIn("seqlab.learners.base", "LEARNERS"), help="The kind of model.  [default: crf]"
    ),
    click.option("--scheme", type=click.Choice(["bio", "bioes"]), help="The labels to learn.  [default: bioes]"),
    click.option("--template", metavar="FILE", help="CRF++ templates, in place of the built-in features."),
    click.option(
        "--preset",
        type=options.NameIn("seqlab.presets", "PRESETS"),
        help="deid finds identifiers; the others follow a paper.",
    ),
    unlabelled_options,
    feature_options,
    click.option("--tokenizer", metavar="NAME", help="The rule that splits text: clinical, cautious or liu2017."),
    click.option("--keep-rare", is_flag=True, help="Keep rare words too. Only for public text."),
    click.option("--keep-rare-in", metavar="TYPE,...", help="Keep rare words only inside spans of these types."),
)


class Training(NamedTuple):
    arguments: dict[str, Any]
    """For `seqlab.train` or `seqlab.tune`."""
    inputs: list[str]
    files: list[str | None]
    """With `inputs`, what is read and so must not be overwritten."""


def take_training(given: dict[str, Any]) -> Training:
    """Takes these options out of `given`."""
    template, paths, tokenizer, keep_rare, keep_rare_in = map(
        given.pop, ("template", "unlabelled", "tokenizer", "keep_rare", "keep_rare_in")
    )
    if keep_rare and keep_rare_in is not None:
        raise click.UsageError("give --keep-rare or --keep-rare-in, not both")
    plain_text = take_unlabelled(paths, given)
    built_in, files = take_features(given)
    if built_in is not None and template is not None:
        raise click.UsageError("--template takes the place of the built-in features; leave out their options")
    arguments = {name: given.pop(name) for name in ("learner", "scheme", "preset")} | {
        "features": built_in if template is None else seqlab.Template.read(template),
        "unlabelled": plain_text,
        "tokenizer": None if tokenizer is None else seqlab.Tokenizer(tokenizer),
        "keep_rare": keep_rare if keep_rare_in is None else [name.strip() for name in keep_rare_in.split(",")],
    }
    return Training(arguments, list(paths), [template, *files])
