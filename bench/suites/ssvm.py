"""Structural SVMs: against SVM^hmm on CoNLL-2000 chunking, and against our CRF on entities."""

from functools import partial

import chunking
from harness.bench import PeerMissingError, peer_program
from harness.processes import call, medians, run_peer, run_program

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


def report(bench):
    for name in PEER_JOBS:
        bench.peer(name)
