from __future__ import annotations

from typing import Any

import click

from seqlab.cli import options
from seqlab.cli.job_options import Plan, job_options
from seqlab.cli.messages import logger
from seqlab.cli.outputs import check_output


@click.command("convert")
@options.inputs
@job_options
@options.relabel
@options.verbosity
def command(relabel: dict[str, str | None] | None, **given: Any) -> None:
    """Write a corpus in another format.

    INPUT is files or folders, or - for standard input. A warning counts whatever the new format cannot hold.
    """
    from seqlab.jobs.work import Converting

    check_output(given["output"], inputs=given["inputs"])
    plan = Plan(given, None)
    if unread := plan.archive.unread_columns:
        logger.warning("columns that are left out, unless --keep-column names them: %s", ", ".join(unread))
    plan.run(Converting(relabel))
