from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.inputs import check_patients, read_all
from seqlab.cli.messages import bars_wanted, logger
from seqlab.cli.outputs import check_model_output, check_output
from seqlab.cli.scoring_options import criterion_option, json_option
from seqlab.cli.training_options import take_training, training_options

_WORDS = {"true": True, "yes": True, "false": False, "no": False, "default": None}


def _value(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    if all(part.isdecimal() for part in text.split("+")):
        return tuple(map(int, text.split("+")))
    return _WORDS.get(text.lower(), text)


def _parse_grid(_: click.Context, __: click.Parameter, axes: tuple[str, ...]) -> dict[str, Any]:
    grid: dict[str, Any] = {}
    for axis in axes:
        name, _equals, listed = (part.strip() for part in axis.partition("="))
        if not name or not listed or (name := name.lower().replace("-", "_")) in grid:
            raise click.BadParameter(f"{axis!r} must be NAME=A,B,... or NAME=LOW:HIGH:COUNT, once for each name")
        ends = [_value(part) for part in listed.split(":")]
        if len(ends) == 1:
            grid[name] = list(dict.fromkeys(_value(part.strip()) for part in listed.split(",")))
        elif len(ends) <= 3 and {*map(type, ends[:2])} <= {int, float} and {*map(type, ends[2:])} <= {int}:
            from seqlab.experiments import Range

            grid[name] = Range(*ends, whole=name not in ("c", "c1", "c2") and {*map(type, ends)} == {int})
        else:
            raise click.BadParameter(f"the range {listed!r} must be LOW:HIGH or LOW:HIGH:COUNT, in numbers")
    return grid


@contextlib.contextmanager
def _executor(scheduler: str | None, threads: int) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    from seqlab.experiments.on_cluster import ClusterExecutor
    from seqlab.jobs.cluster import connected

    with connected(scheduler, threads) as cluster:
        yield ClusterExecutor(cluster)


@click.command("tune")
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="MODEL", help="Where the best model goes.")
@click.option(
    "--grid",
    multiple=True,
    callback=_parse_grid,
    metavar="NAME=VALUES",
    help="Such as c=100,300, c2=0.01:10:7, scheme=bio,bioes, clusters=100,1000 or features=base,clusters+thesaurus. "
    "May be repeated.  [default: five values of the penalty]",
)
@options.whole_number("--folds", 10, "A group, such as a patient, stays in one fold.", lowest=2)
@criterion_option
@json_option
@training_options
@options.reading
@options.relabel
@options.patient_from
@options.threads
@options.scheduler
@options.seed
@options.verbosity
def command(
    data: tuple[str, ...], output: str, grid: dict[str, Any], as_json: bool, scheduler: str | None, **rest: Any
) -> None:
    """Choose settings by cross-validation.

    Trains MODEL with the best. Prints each setting's score over the held-out folds. A NAME in --grid is learner,
    scheme, preset, clusters, features, or a setting of the learner or of the built-in features. A single
    value fixes it.
    """
    training = take_training(rest)
    named = [value for values in grid.values() for value in values if isinstance(value, str)]
    reads: dict[str, Any] = {"inputs": [*data, *training.inputs], "files": [*training.files, *named]}
    check_model_output(output, **reads)
    check_output("-", **reads)
    tuning = {name: rest.pop(name) for name in ("folds", "criterion", "threads", "seed")}
    documents = read_all(data, rest)
    check_patients(documents, rest)
    with _executor(scheduler, tuning["threads"]) as executor:
        result = seqlab.tune(documents, grid, progress=bars_wanted(), executor=executor, **tuning, **training.arguments)
    result.tagger.save(output)
    logger.info("Saved %s", output)
    click.echo(json.dumps(result.to_dict()) if as_json else str(result))
