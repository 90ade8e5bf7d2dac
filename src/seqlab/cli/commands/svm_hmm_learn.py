from __future__ import annotations

import logging
import time

import click

import seqlab
from seqlab.base.file_writing import writing
from seqlab.cli import options
from seqlab.cli import svm_hmm_flags as flags
from seqlab.cli.messages import bars_wanted, show_messages
from seqlab.cli.numbers import ABOVE_ZERO
from seqlab.cli.outputs import check_model_output
from seqlab.compat import svm_hmm

_SOLVERS = {"0": "dual-ascent", "1": "dual-ascent", "2": "one-slack", "3": "one-slack", "4": "one-slack"}


@click.command("svm_hmm_learn", context_settings=flags.SETTINGS)
@click.argument("train")
@click.argument("model", default="svm_struct_model")
@click.option("-c", required=True, type=ABOVE_ZERO, metavar="X", help="C, which is divided among the sentences.")
@click.option(
    "-e",
    "epsilon",
    type=ABOVE_ZERO,
    default=0.1,
    metavar="X",
    help="The precision, in wrong tokens a sentence.  [default: 0.1]",
)
@click.option(
    "--t", "transitions", type=click.Choice("01"), default="1", help="The order of transitions.  [default: 1]"
)
@click.option(
    "--e", "transition_features", type=click.Choice("01"), default="0", help="The order of emissions.  [default: 0]"
)
@click.option(
    "-w",
    "method",
    type=click.Choice(list(_SOLVERS)),
    help="0 and 1 are the default solver, 2 to 4 the one-slack method.",
)
@click.option("--solver", type=click.Choice(["dual-ascent", "one-slack"]), help="The same by name.")
@flags.beam
@flags.verbosity
@flags.lacking("-p", "the norm of the slack", only="1")
@flags.lacking("-o", "the kind of rescaling", only="2")
@flags.lacking("-l", "the loss function", only="1")
@flags.lacking("-t", "the kernel", only="0")
@flags.lacking("-y", "the verbosity of SVM-light", only="0")
@options.together(*(flags.lacking(f"-{letter}", "a kernel's parameter") for letter in "dgsru"))
@options.together(*(flags.lacking(f"-{letter}", "a setting of SVM^hmm's own solver") for letter in "fbkqnmh#"))
@flags.lacking("-a", "a file for the dual variables")
@options.threads
@options.seed
def command(
    train: str,
    model: str,
    c: float,
    epsilon: float,
    transitions: str,
    transition_features: str,
    method: str | None,
    solver: str | None,
    verbosity: int,
    threads: int,
    seed: int,
) -> None:
    """Train a structural SVM with SVM^hmm's flags and files.

    MODEL is by default svm_struct_model.
    """
    from seqlab.learners.linear_problem import SolverOptions
    from seqlab.models.linear import squared_norm
    from seqlab.training_set.recipe import RunOptions

    if transition_features > transitions:
        raise click.UsageError("--e 1 needs --t 1")
    if method and solver and _SOLVERS[method] != solver:
        raise click.UsageError(f"-w {method} is not --solver {solver}; give one of them")
    # SVM^hmm stops at a gap of about C epsilon, of which the primal's share is about half.
    learner = seqlab.SSVM(c=c, epsilon=epsilon / 2, solver=_SOLVERS.get(method or "", solver or "auto"))
    learner.settings()
    check_model_output(model, files=[train])
    show_messages(logging.INFO if verbosity > 0 else logging.WARNING)

    def say(line: str) -> None:
        if verbosity > 0:
            click.echo(line)

    problem, shape, summary = svm_hmm.read_problem(
        train, transitions=transitions == "1", transition_features=transition_features == "1"
    )
    say(f"Reading training examples... {flags.described(summary)}... done")
    started = time.process_time()
    arrays = learner.solve(problem, SolverOptions(), RunOptions(threads, seed, bars_wanted()))
    seconds = time.process_time() - started
    with writing(model) as stream:
        stream.write(svm_hmm.model_file(arrays, shape))

    for step in learner.history_:
        say("Iter {iteration}: (Primal={primal:.4f}, Dual={dual:.4f}, CEps={:.4f})".format(step["gap"] / c, **step))
    last = learner.history_[-1]
    square = squared_norm(arrays)
    say(f"Final epsilon on KKT-Conditions: {last['gap'] / c:.5f}")
    say(f"Upper bound on duality gap: {last['gap']:.5f}")
    say(f"Dual objective value: dval={last['dual']:.5f}")
    say(f"Primal objective value: pval={last['primal']:.5f}")
    say(f"Number of iterations: {len(learner.history_)}")
    say(f"Norm of weight vector: |w|={square**0.5:.5f}")
    say(f"Value of slack variable (global): xi={max(0, last['primal'] - square / 2) / c:.5f}")
    say(f"Runtime in cpu-seconds: {seconds:.2f}")
    say("Writing learned model...done")
