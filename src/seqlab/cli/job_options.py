"""What the commands that stream a whole archive share: `tag`, `redact` and `convert`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

import seqlab
from seqlab.base.paths import names_a_folder, split_name
from seqlab.cli import options
from seqlab.cli.messages import bars_wanted, logger

if TYPE_CHECKING:
    from seqlab.jobs.work import JobProgress, Work

job_options = options.together(
    options.output,
    options.writing,
    options.reading,
    click.option(
        "--keep-column",
        multiple=True,
        metavar="NAME",
        help="Another column of a table, to copy to the output as it is. May be repeated.",
    ),
    click.option("--skip-bad", is_flag=True, help="List the broken rows, or the broken files of a folder, and go on."),
    click.option("--restart", is_flag=True, help="Discard the parts that an unfinished run left."),
    click.option(
        "--part-size",
        type=click.FloatRange(0.001, 1e6),
        metavar="MB",
        help="How much input makes a part.  [default: from 8, growing to 256]",
    ),
    options.threads,
)
# Another run may differ in these and still go on from the same parts. What they name is compared by itself.
_NOT_COMPARED = {"inputs", "output", "model", "key_file", "threads", "scheduler", "skip_bad", "restart"}


class Plan:
    """The input and the output's format, from the options above. `default` is the format if the name tells none."""

    def __init__(self, given: dict[str, Any], default: str | None, *, hides: bool = False) -> None:
        from seqlab.formats.reading import reading_options
        from seqlab.formats.registry import WRITTEN, format_for_name, format_named
        from seqlab.formats.tables.columns import ColumnNames
        from seqlab.jobs.archive import Archive

        self._given, output = given, given["output"]
        if given["to"] is None and names_a_folder(output):
            raise click.UsageError("to write a folder, give its format, such as --to parquet, --to brat or --to text")
        self._keep = tuple(dict.fromkeys(given["keep_column"]))
        columns = ColumnNames(given["text_column"], given["id_column"], given["group_column"], self._keep)
        reading = reading_options(given["label_column"], None, given.get("offsets"), given.get("label_names"))
        reading = reading._replace(is_for_hiding=hides)
        self.archive = Archive(given["inputs"], columns, given["format"], given["encoding"], reading)
        if hides:
            self._warn_of_unread_spans()
        # Token columns are often named .tsv too.
        is_tsv = split_name(output).extension == ".tsv" and any(format.is_table for format in self.archive.formats)
        name = given["to"] or ("tsv" if is_tsv else format_for_name(output)) or ("jsonl" if output == "-" else default)
        if name is None:
            raise seqlab.DataError(f"{output}: the name tells no format; give one of {', '.join(WRITTEN)}")
        self.format = format_named(name)

    def _warn_of_unread_spans(self) -> None:
        from seqlab.formats.results import RESULT_KEYS

        if unread := [name for name in self.archive.unread_columns if name.strip().lower() in RESULT_KEYS]:
            logger.warning("a table's spans are not read, so not hidden; save it as JSON Lines: %s", ", ".join(unread))

    def run(self, work: Work, show: Callable[[Iterator[seqlab.Document]], None] | None = None) -> JobProgress:
        """`show` takes the documents in place of a terminal, unless a format was asked for."""
        from seqlab.jobs.destinations import Destination, OfDocuments, of_rows
        from seqlab.jobs.job import Job

        given, format, output = self._given, self.format, self._given["output"]
        is_on_screen = output == "-" and sys.stdout.isatty()

        def write(documents: Iterator[seqlab.Document]) -> None:
            seqlab.write(documents, output, format=format.name, scheme=given["scheme"])

        destination: Destination
        if show is not None and is_on_screen and given["to"] is None:
            destination = OfDocuments(output, show, False)
        elif format.is_table or format.name == "jsonl":
            destination = of_rows(output, format, self.archive, work, self._keep)
        else:
            destination = OfDocuments(output, write, work.is_costly and self._suits_parts())
        context = click.get_current_context()
        compared = [option for option in context.command.params if option.name in context.params.keys() - _NOT_COMPARED]
        return Job(
            self.archive,
            work,
            destination,
            {option.opts[-1]: context.params[option.name or ""] for option in compared},
            threads=given["threads"],
            scheduler=given.get("scheduler"),
            skip_bad=given["skip_bad"],
            restart=given["restart"],
            part_bytes=given["part_size"] and int(given["part_size"] * 1e6),
            has_bar=bars_wanted() and not is_on_screen,
        ).run()

    def _suits_parts(self) -> bool:
        """Token columns are tagged faster than they are saved, and a wrong kind of output must be refused at once."""
        from seqlab.formats.writing import names_a_file

        format, output = self.format, self._given["output"]
        has_tokens = any(read.name in ("conll", "conllu", "huggingface") for read in self.archive.formats)
        is_fitting = not (names_a_file(output, format) if format.files else names_a_folder(output))
        return format.is_written and is_fitting and not has_tokens
