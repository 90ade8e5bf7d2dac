"""The options of `train` that make an `LSTM`."""

from __future__ import annotations

from typing import Any

import click

from seqlab.cli import options

_COUNT, _NUMBER = {"type": int, "metavar": "N"}, {"type": float, "metavar": "X"}
_DECLARED: dict[str, tuple[str, dict[str, Any], str]] = {
    "characters": (
        "--characters",
        {"type": click.Choice(["cnn", "lstm", "both", "none"])},
        "How words are spelled out.  [default: cnn]",
    ),
    "output": ("--output-layer", {"type": click.Choice(["crf", "softmax"])}, "The last layer.  [default: crf]"),
    "word_size": ("--word-size", _COUNT, "The size of the word vectors, if none are given."),
    "hidden_size": ("--hidden-size", _COUNT, "The size of each direction."),
    "feature_size": ("--feature-size", _COUNT, "The size of the input made of terms, clusters and shapes."),
    "peepholes": ("--peepholes/--no-peepholes", {}, "Let the gates see the memory cell."),
    "optimizer": ("--optimizer", {"type": click.Choice(["adam", "sgd"])}, "How to step.  [default: adam]"),
    "learning_rate": ("--learning-rate", _NUMBER, "The size of a step."),
    "dropout": ("--dropout", _NUMBER, "The share of values to drop in training."),
    "batch_size": ("--batch-size", _COUNT, "Sentences a step."),
    "epochs": ("--epochs", _COUNT, "The most passes over the data."),
    "patience": ("--patience", _COUNT, "Stop after this many epochs with no better score on --dev."),
    "precision": (
        "--precision",
        {"type": click.Choice(["int8", "float32"])},
        "Of the saved recurrent weights.  [default: int8]",
    ),
    "device": ("--device", {"metavar": "NAME"}, "Where PyTorch trains, such as cuda.  [default: cpu]"),
    "checkpoint": (
        "--checkpoint",
        {"metavar": "FILE"},
        "What the same command goes on from after a kill.  [default: MODEL.checkpoint]",
    ),
}

# The command's own `output` is the model's path.
LSTM_OPTIONS = [f"lstm_{name}" for name in _DECLARED]
lstm_options = options.together(
    *(
        click.option(flag, f"lstm_{name}", default=None, help=f"LSTM: {text[0].lower()}{text[1:]}", **kind)
        for name, (flag, kind, text) in _DECLARED.items()
    )
)
