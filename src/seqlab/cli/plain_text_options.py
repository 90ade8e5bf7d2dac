"""What the commands that learn from plain text share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seqlab.cli import options
from seqlab.cli.messages import bars_wanted
from seqlab.cli.outputs import check_output

if TYPE_CHECKING:
    from seqlab.words import PlainText

plain_text = options.together(
    click.argument("texts", nargs=-1, required=True, metavar="TEXT..."),
    click.option("-o", "--output", required=True, metavar="FILE", help="The file to write, or - for standard output."),
    options.whole_number("--min-count", 5, "Leave out rarer words."),
    click.option(
        "--whitespace",
        is_flag=True,
        help="Words are what blanks part, and keep their case. With --min-count 1 all are kept.",
    ),
    click.option("--keep-rare", is_flag=True, help="Keep words seen in under three documents. Only for public text."),
    options.input_format,
    options.threads,
    options.verbosity,
)


def read_text(given: dict[str, Any]) -> PlainText:
    """Takes the options of reading out of `given`, but leaves the threads."""
    from seqlab.words import PlainText

    texts = given.pop("texts")
    check_output(given["output"], inputs=texts)
    names = ("min_count", "whitespace", "keep_rare", "format", "encoding", *options.COLUMNS)
    reading = {name: given.pop(name) for name in names}
    return PlainText(map(Path, texts), threads=given["threads"], progress=bars_wanted(), **reading).checked()
