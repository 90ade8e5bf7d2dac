"""What the commands that score predictions share."""

from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.cli import options
from seqlab.cli.inputs import optional_columns, read_all
from seqlab.cli.messages import document_bar

criterion_option = click.option(
    "--criterion",
    type=options.NameIn("seqlab.scoring", "CRITERIA"),
    default="exact",
    metavar="NAME",
    help="When a span counts as right: exact, inexact, span, token, an official scorer's rule such as "
    "i2b2-2010-exact, and more. A wrong name lists them all.  [default: exact]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print unrounded fractions as JSON.")
predicted_reading = options.together(
    click.option("--predicted-format", type=options.FORMAT, help="As --format, for predictions."),
    click.option("--predicted-encoding", default="utf-8", metavar="NAME", help="As --encoding, for predictions."),
    click.option("--predicted-label-column", metavar="COLUMN", help="As --label-column, for predictions."),
)


def names_a_model(predicted: str) -> bool:
    return predicted.lower().endswith(".seqlab")


class Sides:
    """Reads the gold documents and the predictions. `given` has the options of both, and nothing else."""

    def __init__(self, given: dict[str, Any], threads: int) -> None:
        self.reading = {name: value for name, value in given.items() if not name.startswith("predicted_")}
        self._predicted = {name.removeprefix("predicted_"): given[name] for name in given.keys() - self.reading}
        self._threads = threads

    def gold(self, *sources: str) -> list[seqlab.Document]:
        return read_all(sources, self.reading)

    def read(self, source: str, gold_source: str) -> list[seqlab.Document]:
        """i2b2 2010's predictions are often concepts alone, whose texts are the gold ones."""
        from seqlab.formats import i2b2_files, input_files
        from seqlab.formats.inputs import flagged

        texts = i2b2_files.texts_for(input_files(source), input_files(gold_source))
        shared = {name: self.reading[name] for name in ("label_names", "offsets")}
        shared |= optional_columns(self.reading) | {"group_column": None}  # only the gold notes' patients count
        shared["encoding"] = flagged(self._predicted["encoding"], "--predicted-encoding")
        return self._relabelled(read_all([source, *texts], self._predicted | shared))

    def tagged(self, tagger: seqlab.Tagger, gold: list[seqlab.Document], *, confidence: bool) -> list[seqlab.Document]:
        with document_bar("Tagging", total=len(gold)) as bar:
            found = list(bar.counting(tagger.iter_annotate(gold, threads=self._threads, confidence=confidence)))
        if confidence and self.reading["relabel"]:  # renaming labels would spell the spans anew, without it
            found = [document.replace(spans=document.spans) for document in found]
        return self._relabelled(found)

    def _relabelled(self, found: list[seqlab.Document]) -> list[seqlab.Document]:
        """A model trained with these rules already predicts the new names, so * must leave those alone."""
        if not (rules := self.reading["relabel"]):
            return found
        from seqlab.formats.relabelling import OTHERS, checked_mapping, relabelled

        present = {span.label for document in found for span in document.spans} | {OTHERS}
        rules = {new: new for new in rules.values() if new is not None} | rules
        return list(relabelled(found, checked_mapping({old: rules[old] for old in present & rules.keys()})))
