"""The options that give `train` and `tune` their plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from seqlab.cli import options
from seqlab.cli.inputs import columns_of, optional_columns

if TYPE_CHECKING:
    from seqlab.words.plain_text import TextFile

unlabelled_options = options.together(
    click.option(
        "--unlabelled",
        multiple=True,
        metavar="TEXT",
        help="Plain text, or a table of notes, to learn about words from. May be repeated.",
    ),
    click.option("--unlabelled-format", type=options.FORMAT, help="Its format.  [default: told from its content]"),
    click.option("--unlabelled-encoding", metavar="NAME", help="Its encoding.  [default: utf-8]"),
)


def take_unlabelled(paths: Sequence[str], given: dict[str, Any]) -> list[TextFile] | None:
    """Takes the options that describe the text out of `given`.

    The names of the columns stay, for the annotated notes. Beside such text, those notes may lack them.
    """
    names = ("unlabelled_format", "unlabelled_encoding")
    format, encoding = values = [given.pop(name) for name in names]
    if not paths:
        if used := [name for name, value in zip(names, values, strict=True) if value is not None]:
            raise click.UsageError(f"--{used[0].replace('_', '-')} describes --unlabelled, which is not given")
        return None
    from seqlab.formats.inputs import flagged
    from seqlab.words.plain_text import TextFile

    encoding = flagged(encoding or "utf-8", "--unlabelled-encoding")
    columns = columns_of(given)
    given |= optional_columns(given)
    return [TextFile(path, format, encoding, columns) for path in paths]
