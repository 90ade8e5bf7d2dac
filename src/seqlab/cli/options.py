"""The options that several commands share."""

from __future__ import annotations

import importlib
import logging
import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from seqlab.cli.messages import show_messages

Function = TypeVar("Function", bound=Callable[..., Any])


class NameIn(click.ParamType):  # type: ignore[type-arg]  # older clicks take no type argument
    """One of the names in a collection of the library's, which is imported only if the option is used."""

    name = "name"

    def __init__(self, module: str, collection: str) -> None:
        self._module = module
        self._collection = collection

    def _names(self) -> list[str]:
        return list(getattr(importlib.import_module(self._module), self._collection))

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return click.Choice(self._names()).convert(value, param, ctx)

    def get_metavar(self, *_: Any, **__: Any) -> str:
        listed = f"[{'|'.join(self._names())}]"
        return listed if len(listed) < 60 else "NAME"  # a wrong name still lists them all


FORMAT = NameIn("seqlab.formats", "FORMATS")


def together(*options: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def whole_number(name: str, default: int | None, help: str, lowest: int = 1) -> Callable[[Function], Function]:
    kind = click.IntRange(min=lowest)
    return click.option(name, type=kind, default=default, show_default=True, metavar="N", help=help)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parse_weights(_: click.Context, __: click.Parameter, value: str | None) -> list[float] | None:
    return None if value is None else [click.FloatRange(min=0)(part) for part in value.split(",")]


def each_rule(values: tuple[str, ...]) -> list[str]:
    """Of an option that may be repeated, and may list several rules each time."""
    return [rule for value in values for rule in value.split(",")]


def _parse_relabel(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str | None] | None:
    mapping: dict[str, str | None] = {}
    for rule in each_rule(values):
        old, equals, new = (part.strip() for part in rule.partition("="))
        if not old or not equals:
            raise click.BadParameter(f"{rule!r} is neither OLD=NEW, which renames, nor OLD=, which drops")
        if old in mapping:
            raise click.BadParameter(f"{old!r} has two rules")
        mapping[old] = new or None
    return mapping or None


def _set_verbosity(ctx: click.Context, option: click.Parameter, given: bool) -> None:
    if given:
        ctx.meta["log level"] = logging.WARNING if option.name == "quiet" else logging.DEBUG
    show_messages(ctx.meta.get("log level", logging.INFO))


COLUMNS = ("text_column", "id_column", "group_column")
_columns = together(
    *(
        click.option(f"--{role}-column", metavar="NAME", help=f"The column or key of the {what}.  [default: {usual}]")
        for role, what, usual in [
            ("text", "notes", "text"),
            ("id", "ids", "id"),
            ("group", "patients", "group, or else a usual name such as patient_id or mrn"),
        ]
    )
)
input_format = together(
    click.option(
        "--format",
        type=FORMAT,
        help="The input's format, such as conll.  [default: told from its content]",
    ),
    click.option("--encoding", default="utf-8", show_default=True, metavar="NAME", help="Every input's encoding."),
    _columns,
)
# A command gathers these with **, and hands them to seqlab.read as they are.
reading = together(
    input_format,
    click.option(
        "--label-column",
        metavar="COLUMN",
        help="Where columns hold the label: a number from 0, a CoNLL-U field such as xpos, or none.",
    ),
)
patient_from = click.option(
    "--patient-from", metavar="REGEX", help="Finds the patient in the id of a note that has no group."
)
_relabel = click.option(
    "--relabel",
    multiple=True,
    callback=_parse_relabel,
    metavar="OLD=NEW,...",
    help="Rename or merge types. OLD= drops one, and * stands for all the rest.",
)
# For commands that read annotations. These too go to seqlab.read as they are.
relabel = together(
    _relabel,
    click.option(
        "--label-names",
        callback=lambda _, __, value: value and [name.strip() for name in value.split(",")],
        metavar="NAME,...",
        help="What the numbers 0, 1, ... in a Hugging Face dataset stand for.",
    ),
    click.option(
        "--offsets",
        type=NameIn("seqlab.formats.registry", "OFFSETS"),
        help="What an export's offsets count after an emoji or a CRLF.  [default: told from its spans]",
    ),
)
writing = together(
    click.option(
        "--to",
        type=FORMAT,
        help="The output's format, such as conll or brat.  [default: told from its name]",
    ),
    click.option("--scheme", type=NameIn("seqlab.schemes", "SCHEMES"), help="How columns spell spans."),
)
verbosity = together(
    *(
        click.option(*names, is_flag=True, expose_value=False, callback=_set_verbosity, help=text)
        for *names, text in [
            ("-q", "--quiet", "Show only warnings and errors."),
            ("-v", "--verbose", "List every place that a warning counts."),
        ]
    )
)


def model_path(_: click.Context, __: click.Parameter, value: Any) -> Any:
    """Lets a model's option take the name of one that comes with seqlab."""
    if not value:
        return value
    from seqlab.loading import model_path as resolved

    return resolved(value) if isinstance(value, str) else tuple(map(resolved, value))


def model(help: str = "The model file.", *, required: bool = True) -> Callable[[Function], Function]:
    return click.option("-m", "--model", required=required, callback=model_path, metavar="MODEL", help=help)


inputs = click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
output = click.option(
    "-o",
    "--output",
    default="-",
    # Taken for a file's name, these would replace the log that standard output is added to.
    callback=lambda _context, _option, path: "-" if path in ("/dev/stdout", "/dev/fd/1") else path,
    metavar="OUT",
    help="A file or folder.  [default: standard output]",
)
threads = click.option(
    "--threads",
    type=click.IntRange(min=1),
    default=usable_cores,
    metavar="N",
    help="Results are the same for any number.  [default: all cores]",
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Work on the Dask cluster at this address. local starts one here, with a process for each of --threads.",
)
seed = whole_number("--seed", 0, "The same seed gives the same result.", lowest=0)
