"""Builds examples/cython_chain, and compares it with seqlab.chain."""

import importlib.util
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from seqlab import chain


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    pytest.importorskip("Cython")
    folder = shutil.copytree(Path(__file__).parents[2] / "examples/cython_chain", tmp_path_factory.mktemp("c") / "e")
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=folder, env=os.environ | {"CFLAGS": "-O0 -g0"}, check=True)
    spec = importlib.util.spec_from_file_location("chain_example", next(folder.glob("*.so")))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_example(example):
    def compare(shape):
        random = np.random.default_rng(shape)
        emissions = random.normal(size=shape).astype(np.float32)
        transitions = random.normal(size=(shape[1], shape[1])).astype(np.float32)
        decoder, gold = example.Decoder(transitions), random.integers(shape[1], size=shape[0])
        for (labels, score), path in [
            (decoder.best(emissions), chain.viterbi(emissions, transitions)),
            (decoder.worst_rival(emissions, gold), chain.loss_augmented(emissions, transitions, gold)),
            *zip(zip(*decoder.n_best(emissions, 4), strict=True), chain.n_best(emissions, transitions, 4), strict=True),
        ]:
            assert labels.tolist() == path.labels.tolist() and score == pytest.approx(path.score)
        total, marginals, counts = decoder.expectations(emissions)
        assert total == pytest.approx(chain.log_partition(emissions, transitions))
        assert marginals == pytest.approx(chain.marginals(emissions, transitions))
        assert counts == pytest.approx(chain.transition_counts(emissions, transitions))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(compare, [(0, 3), (1, 1), (1, 3), (7, 5), (300, 21)]))

    decoder = example.Decoder(np.zeros((2, 2), np.float32))
    for score, message in [(np.nan, "token 1: the emission"), (-np.inf, "token 1: no path")]:
        with pytest.raises(ValueError, match=message):
            decoder.best(np.array([[0, 0], [score, score]], np.float32))
    assert decoder.best(np.array([[0, 1]], np.float32))[1] == 1
