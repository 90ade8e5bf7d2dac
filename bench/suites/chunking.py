"""CoNLL-2000 chunking, where seqlab, CRFsuite and CRF++ minimise the same function."""

import filecmp
import re
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import chunking
import corpora
import seqlab
from harness import table
from harness.bench import PeerMissingError, peer_program
from harness.processes import call, medians, run_peer, run_program, timed

INTRODUCTION = """\
CoNLL-2000 with the 19 chunking templates, a weight for every pair of attribute and label, and c2 = 0.5
(CRF++'s `-c 1`) unless the row says otherwise. Every tool stops by its own default rule. All run on one
thread. The peers' times are processor seconds; seqlab's are wall-clock, and medians of {repeats} runs.
`seqlab train` and `crf_learn` are timed as whole processes, CRFsuite's L-BFGS by its training call alone.
seqlab's objective is recomputed from the saved weights with NumPy."""

PICTURE = Path(__file__).resolve().parents[2] / "docs" / "objective.png"
SEQLAB = [sys.executable, "-m", "seqlab"]


def corpus(bench, split, copies=1):
    path = bench.corpus(f"conll2000/{split}.txt.xz")
    if copies == 1:
        return path
    repeated = bench.folder / f"{split}-{copies}-times.conll"
    with repeated.open("wb") as stream:
        stream.writelines([path.read_bytes().strip() + b"\n\n"] * copies)
    return repeated


def template(bench):
    path = bench.folder / "chunking.template"
    path.write_text(chunking.TEMPLATE)
    return path


def read_dicts(path):
    """X and y. CRFsuite joins a key to its string with a colon, which restores each attribute."""
    sentences = list(chunking.read(path))
    dicts = [[dict(attribute.split(":", 1) for attribute in token) for token in x] for x, _ in sentences]
    return dicts, [y for _, y in sentences]


def chunk_f1(gold, predicted):
    return {"f1": corpora.f1(*([doc.spans for doc in corpora.read_columns(p)] for p in (gold, predicted)))}


def tag_columns(bench, command, runner=run_program):
    """Times a command that is given ten copies of the test set, and scores what it prints."""
    gold, predicted = corpus(bench, "test", copies=10), bench.folder / "predicted.conll"

    def measure():
        with predicted.open("wb") as stream:
            return runner([*command, gold], stdout=stream)

    [run] = medians(bench.repeats, measure)
    return {"seconds": run["seconds"], "f1": call(chunk_f1, gold, predicted)["f1"]}


def fit_and_predict(estimator, train, test, repeats, clock=time.perf_counter):
    fit_seconds, _ = timed(estimator.fit, *read_dicts(train), clock=clock)
    dicts, _ = read_dicts(test)
    [predict] = medians(repeats, lambda: {"seconds": timed(estimator.predict, dicts, clock=clock)[0]})
    return {"fit_seconds": fit_seconds, "predict_seconds": predict["seconds"]}


# The peers' side.


def crfsuite_fit(train, test, repeats, c1, c2):
    import pycrfsuite
    import sklearn_crfsuite

    figures, iteration_times = {}, []

    class TimedTrainer(pycrfsuite.Trainer):
        """Times the training call apart from the conversion of the dicts, which comes before it."""

        def train(self, *arguments, **options):
            self.started = time.process_time()
            super().train(*arguments, **options)
            figures["seconds"] = time.process_time() - self.started

        def message(self, message):
            super().message(message)
            if len(self.logparser.iterations) > len(iteration_times):
                iteration_times.append(time.process_time() - self.started)

    crf = sklearn_crfsuite.CRF(
        c1=c1, c2=c2, all_possible_states=True, all_possible_transitions=True, trainer_cls=TimedTrainer
    )
    figures.update(fit_and_predict(crf, train, test, repeats, time.process_time))
    iterations = crf.training_log_.iterations
    return figures | {
        "objective": iterations[-1]["loss"],
        "non_zeros": iterations[-1]["active_features"],
        "curve": [(at, iteration["loss"]) for at, iteration in zip(iteration_times, iterations, strict=True)],
    }


def crfsuite_job(c1, c2, bench):
    return call(crfsuite_fit, corpus(bench, "train"), corpus(bench, "test"), bench.repeats, c1, c2)


def crf_learn_job(bench):
    files = [template(bench), corpus(bench, "train"), bench.folder / "chunking.crfpp"]
    run = run_peer([peer_program("crf_learn"), "-c", "1", "-p", "1", *files])
    curve = [(at, float(found[1])) for at, line in run.pop("lines") if (found := re.search(r" obj=(\S+)", line))]
    return run | {"objective": curve[-1][1], "curve": curve}


def crf_test_job(bench):
    command = [peer_program("crf_test"), "-m", bench.folder / "chunking.crfpp"]
    if "seconds" not in bench.peer("crf-learn"):
        raise PeerMissingError("it needs the model of `crf-learn`")
    return tag_columns(bench, command, run_peer)


PEER_JOBS = {
    "crfsuite-l2": partial(crfsuite_job, 0, 0.5),
    "crf-learn": crf_learn_job,
    "crf-test": crf_test_job,
    "crfsuite-weak-l2": partial(crfsuite_job, 0, 0.05),
    "crfsuite-l1": partial(crfsuite_job, 1, 0),
}

# seqlab's side.


def seqlab_training(bench, model, *, c1=0, c2=0.5, threads=1, copies=1):
    """A measurement of the whole `seqlab train` process."""
    command = [*SEQLAB, "train", corpus(bench, "train", copies), "--template", template(bench), "--keep-rare"]
    command += ["--c1", str(c1), "--c2", str(c2), "--threads", str(threads), "--quiet", "-o", model]
    return partial(run_program, command)


def recompute_objective(model, train, c1=0, c2=0.5):
    """The sum of -log p(y | x), plus c1 |w| + c2 w², with none of seqlab's inference."""
    tagger, attribute_numbers = seqlab.load(model), {}
    label_numbers = {label: number for number, label in enumerate(tagger.labels)}
    sentences = [
        (
            np.array([[attribute_numbers.setdefault(a, len(attribute_numbers)) for a in token] for token in x]),
            np.array([label_numbers[label] for label in y]),
        )
        for x, y in chunking.read(train)
    ]
    weights = tagger.weights(list(attribute_numbers)).astype(np.float64)
    transitions = np.asarray(tagger.transitions, np.float64)
    loss, exp_transitions = 0.0, np.exp(transitions)
    for x, y in sentences:
        emissions = weights[x].sum(axis=1)
        forward = emissions[0]
        for row in emissions[1:]:
            peak = forward.max()
            forward = peak + np.log(np.exp(forward - peak) @ exp_transitions) + row
        gold = emissions[np.arange(len(y)), y].sum() + transitions[y[:-1], y[1:]].sum()
        loss += np.logaddexp.reduce(forward) - gold
    every = np.concatenate([weights.ravel(), transitions.ravel()])
    objective = loss + c1 * np.abs(every).sum() + c2 * (every @ every)
    return {"objective": float(objective), "non_zeros": int(np.count_nonzero(every))}


def seqlab_fit(train, test, repeats):
    crf = seqlab.CRF(c2=0.5)
    figures = fit_and_predict(crf, train, test, repeats)
    # The curve counts from the start of fit, so it pays for reading the dicts.
    preparation = figures["fit_seconds"] - crf.history_[-1]["seconds"]
    return figures | {"curve": [(preparation + step["seconds"], step["objective"]) for step in crf.history_]}


# The table and the picture.


def draw_objectives(curves, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), dpi=130, layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(*zip(*curve, strict=True), label=name, marker="o", markevery=[-1])
    lowest = min(objective for curve in curves.values() for _, objective in curve)
    axes.axhline(lowest, color="grey", linestyle=":", label=f"lowest reached, {lowest:,.1f}")
    axes.set(xscale="log", ylim=(0.95 * lowest, 2 * lowest), xlabel="seconds on one thread", ylabel="objective")
    axes.set_title("Training a CRF on CoNLL-2000 chunking; a dot marks where each tool stops", fontsize=10)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(curves) + 1, frameon=False)
    figure.savefig(path)


def time_row(what, ours, theirs, target, key="seconds"):
    table.speedup_row(what, table.seconds, ours[key], theirs[key], target=target)


def report_standard_problem(bench):
    crfsuite, crf_learn, crf_test = map(bench.peer, ["crfsuite-l2", "crf-learn", "crf-test"])
    models = [bench.folder / f"chunking-{name}.seqlab" for name in ["one-thread", "two-threads", "tenfold"]]
    one, two = medians(bench.repeats, seqlab_training(bench, models[0]), seqlab_training(bench, models[1], threads=2))
    objective = call(recompute_objective, models[0], corpus(bench, "train"))["objective"]
    table.figure_row("Objective, beside CRFsuite", table.number, objective, crfsuite["objective"], target="≤ 7713")
    table.figure_row("Objective, beside CRF++", table.number, objective, crf_learn["objective"])
    tagging = tag_columns(bench, [*SEQLAB, "tag", "-m", models[0], "--to", "conll", "--threads", "1", "--quiet"])
    table.figure_row("Test F1, beside CRF++", table.score, tagging["f1"], crf_test["f1"], target="≥ 93.7")
    time_row("Training, against dense CRFsuite", one, crfsuite, "≥ 40")
    time_row("Training, against `crf_learn`", one, crf_learn, "≥ 150")
    table.figure_row(
        "Peak memory, beside `crf_learn`",
        table.megabytes,
        one["peak_mb"],
        crf_learn["peak_mb"],
        target="< 300",
    )
    time_row("Training, two threads against one", two, one, "≥ 1.5")
    table.sameness_row("The two model files", filecmp.cmp(models[0], models[1], shallow=False))
    [tenfold] = medians(bench.repeats, seqlab_training(bench, models[2], copies=10))
    what = "Training on ten copies of the corpus, against one"
    table.ratio_row(what, table.seconds, tenfold["seconds"], one["seconds"], target="≤ 12")
    time_row("Tagging ten copies of the test set, whole process, against `crf_test`", tagging, crf_test, "≥ 15")


def report_other_penalty(bench, job, c1, c2, *, excess, speedup):
    peer, model = bench.peer(job), bench.folder / "chunking-other-penalty.seqlab"
    [run] = medians(bench.repeats, seqlab_training(bench, model, c1=c1, c2=c2))
    ours = call(recompute_objective, model, corpus(bench, "train"), c1, c2)
    what = f"c1 = {c1}, c2 = {c2}, against dense CRFsuite"
    table.excess_row(f"{what}: objective", table.number, ours["objective"], peer["objective"], target=excess)
    if c1 > 0:
        table.ratio_row(f"{what}: non-zero weights", table.count, ours["non_zeros"], peer["non_zeros"], target="≤ 1.1")
    time_row(f"{what}: training", run, peer, speedup)


def report_estimator(bench):
    measure = partial(call, seqlab_fit, corpus(bench, "train"), corpus(bench, "test"), bench.repeats)
    [ours], peer = medians(bench.repeats, measure), bench.peer("crfsuite-l2")
    time_row("`CRF.fit` on dicts, against sklearn-crfsuite", ours, peer, "≥ 20", key="fit_seconds")
    time_row("`CRF.predict` on dicts, against sklearn-crfsuite", ours, peer, "≥ 5", key="predict_seconds")

    runs = {"seqlab": ours, "CRFsuite": peer, "CRF++": bench.peer("crf-learn")}
    curves = {name: run["curve"] for name, run in runs.items() if "curve" in run}
    if bench.fraction == 1 and len(curves) == len(runs):
        call(draw_objectives, curves, PICTURE)
    else:
        call(draw_objectives, curves, bench.folder / PICTURE.name)
        bench.note(f"This run is partial, so its picture is {bench.folder / PICTURE.name}.")


def report(bench):
    table.heading("Chunking with templates", INTRODUCTION.format(repeats=bench.repeats))
    report_standard_problem(bench)
    report_other_penalty(bench, "crfsuite-weak-l2", 0, 0.05, excess="≤ 0.001", speedup="≥ 20")
    report_other_penalty(bench, "crfsuite-l1", 1, 0, excess="≤ 0.005", speedup="≥ 15")
    report_estimator(bench)
