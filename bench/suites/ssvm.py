"""Structural SVMs: against SVM^hmm on CoNLL-2000 chunking, and against our CRF on entities."""

import filecmp
import math
import statistics
from functools import partial

import numpy as np

import chunking
import seqlab
from harness import table
from harness.bench import PeerMissingError, peer_program
from harness.processes import call, medians, run_peer, run_program
from suites.chunking import SEQLAB, chunk_f1, time_row
from suites.entities import CORPORA, place, seqlab_train

INTRODUCTION = """\
CoNLL-2000 with the 19 chunking attributes. `seqlab svm_hmm_learn` and `svm_hmm_learn` read the same file with the
default `-e 0.1`, and are timed as whole processes on one thread: SVM^hmm in processor seconds, seqlab by the wall
clock, as medians of {repeats} runs. Primals are recomputed from the saved models by `bench/chunking.py`."""
ENTITIES_INTRODUCTION = """\
Both have their defaults and the built-in features, keep rare words, and run on one thread. Calibration error (ten
equal bins) and Brier score are those of the confidence of the predicted spans."""

CLASSIFY = [*SEQLAB, "svm_hmm_classify"]
C = 893.6  # 0.1 for each sentence
OTHER_CS = [89.36, 8936]
TEST_COPIES = 10


def columns(bench):
    return [bench.corpus(f"conll2000/{split}.txt.xz") for split in ["train", "test"]]


def write_numbered(train, test, train_target, test_target):
    """Both files share one numbering, in which the attributes and labels of training come first."""
    training = list(chunking.read(train))
    sentences = chunking.numbered([*training, *chunking.read(test)])
    parts = {train_target: sentences[: len(training)], test_target: sentences[len(training) :] * TEST_COPIES}
    for target, part in parts.items():
        chunking.write_svm(part, target.with_suffix(".draft"))
        target.with_suffix(".draft").replace(target)


def numbered_files(bench):
    """The training set, and the copies of the test set, in SVM^hmm's format."""
    files = bench.folder / "chunking-train.dat", bench.folder / "chunking-test.dat"
    if not all(file.exists() for file in files):
        call(write_numbered, *columns(bench), *files)
    return files


def recompute_primal(model, train, c):
    return {"primal": float(chunking.svm_primal(model, chunking.numbered(chunking.read(train)), c))}


def primal(bench, model, c):
    return call(recompute_primal, model, columns(bench)[0], c)["primal"]


def peer_model(bench, c):
    return bench.folder / f"svm-hmm-{c}.model"


def classify(bench, program, model, predictions, runner=run_program):
    """The median figures of labelling the copies of the test set."""
    command = [*program, numbered_files(bench)[1], model, predictions]
    [run] = medians(bench.repeats, partial(runner, command))
    return run


# The peer's side.


def learn_job(c, bench):
    command = [peer_program("svm_hmm_learn"), "-c", str(c), numbered_files(bench)[0], peer_model(bench, c)]
    run = run_peer(command)
    del run["lines"]
    return run | {"primal": primal(bench, peer_model(bench, c), c)}


def classify_job(bench):
    program = [peer_program("svm_hmm_classify")]
    if "seconds" not in bench.peer(f"svm-hmm-learn-{C}"):
        raise PeerMissingError(f"it needs the model of `svm-hmm-learn-{C}`")
    return classify(bench, program, peer_model(bench, C), bench.folder / "svm-hmm.predictions", run_peer)


PEER_JOBS = {
    f"svm-hmm-learn-{C}": partial(learn_job, C),
    "svm-hmm-classify": classify_job,
    **{f"svm-hmm-learn-{c}": partial(learn_job, c) for c in OTHER_CS},
}


# seqlab's side.


def seqlab_learning(bench, model, c, *flags, threads=1):
    command = [*SEQLAB, "svm_hmm_learn", "-v", "0", "-c", str(c), *flags, "--threads", str(threads)]
    return partial(run_program, [*command, numbered_files(bench)[0], model])


def score_predictions(predictions, train, test, target):
    """Chunk F1, once the labels' numbers are names again."""
    names = list(dict.fromkeys(label for path in (train, test) for _, y in chunking.read(path) for label in y))
    numbers = iter(predictions.read_text().split())
    rows = (line and f"{line} {names[int(next(numbers)) - 1]}" for line in test.read_text().split("\n"))
    target.write_text("\n".join(rows))
    return chunk_f1(test, target)


def f1_of(bench, predictions):
    if not predictions.exists():
        return math.nan
    return call(score_predictions, predictions, *columns(bench), bench.folder / "predicted.conll")["f1"]


def judge_confidence(model, dev):
    """Exact F1, and for the predicted spans the calibration error over ten equal bins and the Brier score."""
    gold = seqlab.read(dev)
    predicted = seqlab.load(model).annotate(gold, confidence=True)
    judged = []
    for document, tagged in zip(gold, predicted, strict=True):
        known = set(map(place, document.spans))
        judged += [(span.confidence, place(span) in known) for span in tagged.spans]
    confidence, right = np.array(judged).T
    errors = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - right)
    return {
        "f1": 100 * seqlab.evaluate(gold, predicted).f1,
        "calibration": float(np.abs(errors).sum() / len(right)),
        "brier": float(np.square(confidence - right).mean()),
    }


# The tables.


def report_solver(bench, title, flags, speedup):
    model = bench.folder / "seqlab.model"
    for c in [*OTHER_CS, C]:
        peer, what = bench.peer(f"svm-hmm-learn-{c}"), f"{title}, `-c {c}`"
        [one] = medians(bench.repeats, seqlab_learning(bench, model, c, *flags))
        reached = primal(bench, model, c)
        if c == C:
            table.figure_row(f"{what}: primal", table.number, reached, peer["primal"], target="≤ 1158.8")
        else:
            table.excess_row(f"{what}: primal", table.number, reached, peer["primal"], target="≤ 0")
        time_row(f"{what}: training", one, peer, f"≥ {speedup if c == C else speedup / 2}")
    table.figure_row(f"{title}: peak memory", table.megabytes, one["peak_mb"], peer["peak_mb"], target="< 300")
    other = bench.folder / "seqlab-two-threads.model"
    one, two = medians(
        bench.repeats, seqlab_learning(bench, model, C, *flags), seqlab_learning(bench, other, C, *flags, threads=2)
    )
    time_row(f"{title}: two threads against one", two, one, "≥ 1.5")
    table.sameness_row(f"{title}: the two model files", filecmp.cmp(model, other, shallow=False))
    run_program([*CLASSIFY, numbered_files(bench)[1], model, bench.folder / "seqlab.predictions"])
    ours, theirs = (f1_of(bench, bench.folder / f"{name}.predictions") for name in ("seqlab", "svm-hmm"))
    table.figure_row(f"{title}: test F1", table.score, ours, theirs, target="≥ 93.7")


def report_classify(bench):
    peer, predictions = bench.peer("svm-hmm-classify"), bench.folder / "seqlab.predictions"
    model = peer_model(bench, C) if "seconds" in peer else bench.folder / "seqlab.model"
    what = "`svm_hmm_classify` on ten copies of the test set"
    time_row(what, classify(bench, CLASSIFY, model, predictions), peer, "≥ 10")
    if "seconds" in peer:
        same = filecmp.cmp(predictions, bench.folder / "svm-hmm.predictions", shallow=False)
        table.sameness_row("The labels that each tool gives with SVM^hmm's model", same)


def report_entities(bench):
    found = {}
    for corpus in CORPORA.values():
        models = {learner: bench.folder / f"{learner}.seqlab" for learner in ("ssvm", "crf")}
        data, dev = bench.corpus(*corpus.train), bench.corpus(*corpus.dev)
        runs = medians(
            bench.repeats, *(partial(call, seqlab_train, data, models[name], learner=name) for name in models)
        )
        found[corpus.title] = [
            run | call(judge_confidence, model, dev) for run, model in zip(runs, models.values(), strict=True)
        ]
    found["mean"] = [
        {name: statistics.fmean(run[name] for run in runs) for name in runs[0]}
        for runs in zip(*found.values(), strict=True)
    ]
    for title, (ssvm, crf) in found.items():
        target = "≥ -0.5" if title == "mean" else None
        table.difference_row(f"Exact F1 on dev, {title}", table.score, ssvm["f1"], crf["f1"], target=target)
    for title, (ssvm, crf) in found.items():
        time_row(f"Training, files to saved model, {title}", ssvm, crf, "≥ 1")
    for title, (ssvm, crf) in found.items():
        what = f"Expected calibration error, {title}"
        table.figure_row(what, table.fraction, ssvm["calibration"], crf["calibration"], target="< 0.05")
    for title, (ssvm, crf) in found.items():
        table.excess_row(f"Brier score, {title}", table.fraction, ssvm["brier"], crf["brier"], target="≤ 0.1")


def report(bench):
    table.heading("Structural SVMs against SVM^hmm", INTRODUCTION.format(repeats=bench.repeats))
    report_solver(bench, "Default solver", [], 40)
    report_solver(bench, "One-slack solver", ["-w", "4"], 10)
    report_classify(bench)
    bench.print_notes()
    table.heading("Structural SVMs against our CRF", ENTITIES_INTRODUCTION)
    report_entities(bench)
