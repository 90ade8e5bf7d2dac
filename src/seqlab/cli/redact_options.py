"""The options of `redact` that make a `Redactor`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.outputs import check_output

if TYPE_CHECKING:
    from seqlab.deid import Redactor

_FOR_SURROGATES = ("locale", "date_order")
_FOR_THE_REDACTOR = ("mode", "recall", "kinds", "repeats", "fixed_forms", "keep_ids", "allow_empty", *_FOR_SURROGATES)


def _parse_kinds(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    rules = [rule.rpartition("=") for rule in options.each_rule(values)]
    if not all(name.strip() for name, _, _ in rules):
        raise click.BadParameter("each rule must be TYPE=KIND, such as RELATIVE=name")
    return {name.strip(): kind.strip().lower() for name, _, kind in rules}


finding_options = options.together(
    click.option(
        "--recall",
        type=click.FloatRange(0, 1),
        metavar="X",
        help="The share of the identifiers' words that the model must hide.  [default: 0.99]",
    ),
    click.option(
        "--kind",
        "kinds",
        multiple=True,
        callback=_parse_kinds,
        metavar="TYPE=KIND,...",
        help="What a type of your own holds, such as name, date, code, city or label.",
    ),
    click.option(
        "--repeats/--no-repeats", default=True, help="Hide other mentions of what is hidden.  [default: repeats]"
    ),
    click.option(
        "--fixed-forms/--no-fixed-forms",
        default=True,
        help="Always hide e-mail addresses, URLs, IP addresses, phone numbers, social security, Medicare and NHS "
        "numbers, and ages over 89.  [default: fixed-forms]",
    ),
)
redact_options = options.together(
    options.model("Finds the identifiers. The input's own spans are hidden with or without it.", required=False),
    click.option(
        "--mode",
        type=click.Choice(["label", "mask", "surrogate"]),
        default="label",
        show_default=True,
        help="Write [NAME], a * for each character, or a realistic value.",
    ),
    finding_options,
    click.option("--key-file", metavar="FILE", help="Holds the secret from which surrogates and pseudonyms come."),
    click.option("--locale", metavar="NAME", help="The surrogates' language and country.  [default: en_US]"),
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
        help="How to read 01/02/03. Without it, surrogates mask such dates.",
    ),
    options.patient_from,
    click.option("--keep-ids", is_flag=True, help="Leave ids, file names and groups as they are."),
    click.option("--allow-empty", is_flag=True, help="With no model, take notes that have no spans for checked ones."),
    click.option("--map", "map_path", metavar="FILE", help="Write the map back to the originals, for your eyes only."),
)


def take_redactor(given: dict[str, Any], inputs: tuple[str, ...], output: str) -> Redactor:
    """Takes these options out of `given`, but for `patient_from` and `map_path`, and checks where files will go."""
    from seqlab.deid import Redactor, read_key

    settings = {name: value for name in _FOR_THE_REDACTOR if (value := given.pop(name)) is not None}
    model, key_file, map_path = given.pop("model"), given.pop("key_file"), given["map_path"]
    for name in _FOR_SURROGATES:
        if name in settings and settings["mode"] != "surrogate":
            raise click.UsageError(f"--{name.replace('_', '-')} goes with --mode surrogate")
    key = None if key_file is None else read_key(key_file)
    check_output(output, inputs=inputs, files=[model, key_file])
    for name, secret in (("--key-file", key_file), ("--map", map_path)):
        if secret is not None and _lies_in(secret, output):
            raise click.UsageError(f"{name} must be apart from the output, which is meant to be shared")
    if map_path is not None:
        if map_path == "-" or (os.path.exists(map_path) and not os.path.isfile(map_path)):
            raise click.UsageError("--map must name a plain file, so that only its owner can read it")
        check_output(map_path, inputs=inputs, files=[model, key_file])
    tagger = None if model is None else seqlab.Tagger.load(model)
    return Redactor(tagger, key=key, keep_map=map_path is not None, **settings)


def _lies_in(path: str, output: str) -> bool:
    place = os.path.realpath("/dev/stdout" if output == "-" else output)
    return os.path.commonpath([os.path.realpath(path), place]) == place
