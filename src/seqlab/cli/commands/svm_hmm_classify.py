from __future__ import annotations

import time

import click

from seqlab.base.file_writing import writing
from seqlab.cli import svm_hmm_flags as flags
from seqlab.cli.outputs import check_output
from seqlab.compat import svm_hmm


@click.command("svm_hmm_classify", context_settings=flags.SETTINGS)
@click.argument("test")
@click.argument("model")
@click.argument("predictions", default="svm_predictions")
@flags.verbosity
@flags.beam
def command(test: str, model: str, predictions: str, verbosity: int) -> None:
    """Label SVM^hmm's data, with its flags and files.

    PREDICTIONS, by default svm_predictions, gets a line with a label's number for each token of TEST.
    """
    check_output(predictions, files=[test, model])
    weights = svm_hmm.read_model(model)
    started = time.process_time()
    lines, wrong_tokens, wrong, summary = svm_hmm.classify(weights, test)
    with writing(predictions) as stream:
        stream.write(lines)

    total = summary.sequences
    report = [
        "Reading model...done.",
        f"Reading test examples... {flags.described(summary)}... done.",
        "Classifying test examples...done",
        f"Runtime (with IO) in cpu-seconds: {time.process_time() - started:.2f}",
        f"Average loss on test set: {wrong_tokens / total:.4f}",
        f"Zero/one-error on test set: {wrong / total:.2%} ({total - wrong} correct, {wrong} incorrect, {total} total)",
        f"Average loss per token: {wrong_tokens / summary.tokens:.4f}",
    ]
    click.echo("\n".join(report if verbosity > 0 else report[-1:]), err=predictions == "-")
