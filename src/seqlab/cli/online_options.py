"""The options of `train` for the perceptron, passive-aggressive and AROW."""

import click

from seqlab.cli import options

_SHARED = ["max_iterations", "epsilon", "min_count", "all_pairs"]
ONLINE_OPTIONS = {
    "perceptron": _SHARED,
    "passive-aggressive": [*_SHARED, "c", "slack", "error_sensitive", "averaging"],
    "arow": [*_SHARED, "variance", "gamma"],
}

online_options = options.together(
    click.option("--epsilon", type=float, metavar="X", help="Stop below this loss a sentence; for the SSVM, this gap."),
    click.option(
        "--slack",
        type=click.Choice(["none", "linear", "squared"]),
        help="Passive-aggressive: how --c limits a step.  [default: linear]",
    ),
    click.option(
        "--error-sensitive/--no-error-sensitive",
        default=None,
        help="Passive-aggressive: ask for more margin the more tokens are wrong.",
    ),
    click.option("--averaging/--no-averaging", default=None, help="Passive-aggressive: keep the mean of the weights."),
    click.option("--variance", type=float, metavar="X", help="AROW: how free each weight is at first.  [default: 1]"),
    click.option("--gamma", type=float, metavar="X", help="AROW: the larger, the shorter the steps.  [default: 1]"),
)
