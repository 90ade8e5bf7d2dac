from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.messages import document_bar, logger
from seqlab.cli.redact_options import redact_options, take_redactor


@click.command("redact")
@options.inputs
@redact_options
@options.output
@options.writing
@options.reading
@options.threads
@options.verbosity
def command(
    inputs: tuple[str, ...], output: str, to: str | None, scheme: str | None, threads: int, **rest: Any
) -> None:
    """Hide the identifiers in notes.

    INPUT is files or folders, or - for standard input. The output has the new text, its spans, and a new id
    and group. A note that fails is left out and named, and the exit status is then 1.
    """
    from seqlab.deid import Failure, numbered
    from seqlab.deid.originals import writing_map
    from seqlab.formats.registry import format_for_name, format_named

    if to is None and (output.endswith(os.sep) or os.path.isdir(output)):
        raise click.UsageError("to write a folder, give its format: --to text")
    format = format_named(to or format_for_name(output) or "jsonl")
    redactor = take_redactor(rest, inputs, output)
    patient_from, map_path = rest.pop("patient_from"), rest.pop("map_path")
    notes = numbered(seqlab.iter_read(inputs, **rest), patient_from=patient_from)
    failed = 0

    def redacted() -> Iterator[seqlab.Document]:
        nonlocal failed
        total = 0
        for total, result in enumerate(redactor.stream(notes, threads=threads), 1):  # noqa: B007
            if isinstance(result, Failure):
                failed += 1
                logger.warning("%s", result)
                continue
            if add_to_map:
                add_to_map(result)
            yield result.document if "spans" in format.holds else result.document.replace(spans=())
        if failed and failed == total:
            raise seqlab.DataError("no document could be redacted, so nothing was written")

    with (
        contextlib.nullcontext() if map_path is None else writing_map(map_path) as add_to_map,
        document_bar("Redacting", output=output) as bar,
    ):
        seqlab.write(bar.counting(redacted()), output, format=format.name, scheme=scheme)
    if failed:
        raise seqlab.DataError(f"documents that failed and were left out: {failed:,}")
