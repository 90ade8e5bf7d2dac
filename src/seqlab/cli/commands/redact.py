from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.job_options import Plan, job_options
from seqlab.cli.redact_options import redact_options, take_redactor


@click.command("redact")
@options.inputs
@redact_options
@job_options
@options.scheduler
@options.verbosity
def command(**given: Any) -> None:
    """Hide the identifiers in notes.

    INPUT is files or folders, or - for standard input. The output has the new text, its spans, and a new id
    and group. Notes that fail are left out and counted by cause, -v names them all, and the exit status is then 1.
    """
    from seqlab.deid.job import Redacting

    redactor = take_redactor(given, given["inputs"], given["output"])
    plan = Plan(given, "jsonl", hides=True)
    work = Redacting(redactor, given["patient_from"], given["map_path"], "spans" in plan.format.holds)
    # A file that cannot be read is one note that fails. A broken row may have taken its neighbours with it.
    given["skip_bad"] |= plan.archive.is_of_files
    progress = plan.run(work)
    if failed := progress.failed + progress.skipped:
        raise seqlab.DataError(f"documents that failed and were left out: {failed:,}")
