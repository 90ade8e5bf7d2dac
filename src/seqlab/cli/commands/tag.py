from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import highlight, options
from seqlab.cli.job_options import Plan, job_options
from seqlab.cli.outputs import check_output


@click.command("tag")
@options.inputs
@options.model("The model file, or en-disease-chemical.")
@click.option("--confidence", is_flag=True, help="Give each span's probability.")
@job_options
@options.scheduler
@options.verbosity
def command(model: str, confidence: bool, **given: Any) -> None:
    """Find entities in text.

    INPUT is files or folders, or - for standard input. A terminal shows the entities in colour; a pipe or a
    file gets JSON Lines, and a table a row for each span. After a crash, the same command does what is left.
    """
    from seqlab.jobs.work import Tagging

    check_output(given["output"], inputs=given["inputs"], files=[model])
    tagger = seqlab.Tagger.load(model)
    given["scheme"] = given["scheme"] or ("plain" if tagger.scheme == "plain" else None)
    Plan(given, "jsonl").run(Tagging(tagger, confidence), lambda documents: highlight.show(documents, tagger.types))
