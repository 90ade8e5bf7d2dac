"""What the estimators' proof of convergence is worth, and how they cope with large values."""

import random
from functools import partial

import seqlab
import word_features
from harness import table
from harness.processes import call, medians, timed

INTRODUCTION = """\
All have the tutorial's features, from `bench/word_features.py`, and run on one thread; times are medians of {repeats}
runs. Convergence is on NCBI-disease. Each CRF is compared with one that ran to a tolerance of 1e-6, and the proved gap
is `gap_` as a share of the objective. Large values are on 40,000 tokens of UD English-EWT, scored by accuracy on its
dev set. Each token gets one more feature, which is noise: a year from 2000 to 2024, or a count with a heavy tail. The
learners have their defaults, and are compared with themselves without that feature."""
PEER_JOBS = {}

SETTINGS = [{"c2": 1}, {"c2": 0.1, "tolerance": 0.01}, {"c1": 0.1, "c2": 0.1}, {"c1": 1, "c2": 0}]
NOISE = {"a year": lambda chance: chance.randint(2000, 2024), "a count": lambda chance: int(1 / (1 - chance.random()))}


def convergence(path, settings):
    X, y = word_features.examples(path, word_features.tutorial)
    seconds, crf = timed(seqlab.CRF(**settings).fit, X, y)
    return {"seconds": seconds, "objective": crf.objective_, "gap": crf.gap_ / crf.objective_}


def accuracy(learner, paths, noise):
    chance, sets = random.Random(0), []
    for path, tokens in zip(paths, (40_000, None), strict=True):
        X, y = word_features.examples(path, word_features.tutorial, tokens)
        if noise:
            X = [[dict.fromkeys(token, 1) | {"noise": NOISE[noise](chance)} for token in x] for x in X]
        sets.append((X, y))
    seconds, fitted = timed(getattr(seqlab, learner)().fit, *sets[0])
    return {"seconds": seconds, "accuracy": 100 * fitted.score(*sets[1])}


def report(bench):
    table.heading("Estimators", INTRODUCTION.format(repeats=bench.repeats))
    path = bench.corpus("ncbi-disease/bio.tar.xz", "bio/train.tsv")
    for settings in SETTINGS:
        what = "`CRF({})`".format(", ".join(f"{name}={value}" for name, value in settings.items()))
        [found] = medians(bench.repeats, partial(call, convergence, path, settings))
        optimum = call(convergence, path, settings | {"tolerance": 1e-6})["objective"]
        target = f"≤ {settings.get('tolerance', 0.0003)}"
        table.excess_row(f"{what}: objective", table.number, found["objective"], optimum, target=target)
        table.figure_row(
            f"{what}: proved gap", "{:.3%}".format, found["gap"], target=target if settings["c2"] else None
        )
        table.figure_row(f"{what}: `fit`", table.seconds, found["seconds"])

    paths = [bench.corpus(f"ud-ewt/en_ewt-ud-{split}.conllu.xz") for split in ("train", "dev")]
    for learner in ("CRF", "SSVM", "Perceptron", "PassiveAggressive", "AROW"):
        plain, *noisy = medians(bench.repeats, *(partial(call, accuracy, learner, paths, n) for n in (None, *NOISE)))
        for noise, found in zip(NOISE, noisy, strict=True):
            what = f"`{learner}` with {noise}"
            table.difference_row(
                f"{what}: accuracy", table.score, found["accuracy"], plain["accuracy"], target="≥ -0.5"
            )
            if learner in ("CRF", "SSVM"):
                table.ratio_row(f"{what}: `fit`", table.seconds, found["seconds"], plain["seconds"])
