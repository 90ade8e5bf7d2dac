from __future__ import annotations

from typing import Any

import click

import seqlab
from seqlab.base.paths import names_a_folder
from seqlab.cli import options
from seqlab.cli.inputs import columns_of, with_patients
from seqlab.cli.messages import document_bar
from seqlab.cli.outputs import check_output
from seqlab.cli.redact_options import finding_options


@click.command("review")
@options.inputs
@options.model()
@finding_options
@click.option("--doubtful-only", is_flag=True, help="Leave out the notes that have no doubtful span.")
@options.output
@options.writing
@options.reading
@options.patient_from
@options.threads
@options.verbosity
def command(
    inputs: tuple[str, ...],
    model: str,
    recall: float | None,
    kinds: dict[str, str],
    repeats: bool,
    fixed_forms: bool,
    doubtful_only: bool,
    output: str,
    to: str | None,
    scheme: str | None,
    patient_from: str | None,
    threads: int,
    **reading: Any,
) -> None:
    """Mark what redact would hide, for a person to check.

    The output is NOT redacted. Spans that the model is unsure of have the attribute "doubtful". Correct them, in
    brat for instance, and give the result to redact with no model.
    """
    from seqlab.deid.checking import review
    from seqlab.formats.reading import documents_in, reading_options
    from seqlab.formats.registry import format_for_name, format_named
    from seqlab.formats.writing import write_with_patients

    if to is None and names_a_folder(output):
        raise click.UsageError("to write a folder, give its format: --to brat")
    format = format_named(to or format_for_name(output) or "jsonl")
    if "spans" not in format.holds:
        raise click.UsageError(
            f"seqlab writes no spans in {format.name}, so the marks would be lost; write a .jsonl file, or a folder "
            "with --to brat"
        )
    check_output(output, inputs=inputs, files=[model])
    tagger = seqlab.Tagger.load(model)
    with document_bar("Marking", output=output) as bar:
        how = reading_options(reading["label_column"], None, None, None)._replace(is_for_hiding=True)
        given = documents_in(inputs, reading["format"], reading["encoding"], columns_of(reading), how)
        notes = bar.counting(with_patients(given, patient_from))
        marked = review(
            notes, tagger, recall=recall, kinds=kinds, repeats=repeats, fixed_forms=fixed_forms, threads=threads
        )
        if doubtful_only:
            marked = (note for note in marked if any(span.attributes for span in note.spans))
        if "confidence" not in format.holds:
            marked = (note.replace(spans=[span.replace(confidence=None) for span in note.spans]) for note in marked)
        write_with_patients(marked, output, format.name, scheme)
