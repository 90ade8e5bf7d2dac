"""The loop of training on a network that is not the BiLSTM."""

from typing import NamedTuple

import numpy as np
import pytest
import torch

from seqlab.learners.checkpoints import Checkpoint
from seqlab.learners.network_loop import NetworkLoop, Schedule
from seqlab.torch.trainer import TrainableNetwork, training_state
from seqlab.training_set.recipe import RunOptions

WORDS = np.arange(12)
LABELS = WORDS % 3


class Batch(NamedTuple):
    words: np.ndarray
    lengths: np.ndarray


class Inputs:
    num_tokens, num_batches = len(WORDS), 3

    def batches(self, random):
        return (Batch(words, np.array([len(words)])) for words in np.split(random.permutation(WORDS), 3))


class Lookup(TrainableNetwork):
    def __init__(self):
        super().__init__()
        self.scores = torch.nn.Parameter(torch.randn(len(WORDS), 3))

    def loss(self, batch, random):
        noisy = self.scores[batch.words] + torch.from_numpy(random.normal(0, 0.1, 3))
        return torch.nn.functional.cross_entropy(noisy, torch.from_numpy(LABELS[batch.words]), reduction="sum")


def accuracy(arrays):
    return float(np.mean(arrays["scores"].argmax(axis=1) == LABELS))


def trained(dev_score, optimizer="adam", path=None, patience=None):
    history, schedule = [], Schedule(optimizer, 0.3, clip=5, averaging=True, epochs=12, patience=patience)
    with training_state(threads=1, seed=0):
        loop = NetworkLoop(Lookup(), Inputs(), schedule, "cpu", RunOptions(), Checkpoint(path), history)
        return loop.run(dev_score), [(epoch["objective"], epoch["dev_score"]) for epoch in history]


def test_it_learns():
    arrays, history = trained(accuracy)
    (first_loss, first_score), (last_loss, last_score) = history[0], history[-1]
    assert first_score < last_score == accuracy(arrays) == 1 and last_loss < first_loss / 4


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("best", [2, 6], ids=["best before the break", "best after it"])
def test_it_resumes_stops_early_and_keeps_the_best_epoch(tmp_path, optimizer, best):
    def scorer(epochs, seen):
        """It peaks at the best epoch, and interrupts any epoch after these."""

        def score(arrays):
            if len(seen) == len(epochs):
                raise KeyboardInterrupt
            seen.append(arrays["scores"])
            return -abs(epochs[len(seen) - 1] - best)

        return score

    unbroken, history = trained(scorer(range(1, 13), seen := []), optimizer, patience=4)
    assert len(history) == best + 4 and np.array_equal(unbroken["scores"], seen[best - 1])

    with pytest.raises(KeyboardInterrupt):
        trained(scorer(range(1, 4), []), optimizer, tmp_path / "state", patience=4)
    resumed, resumed_history = trained(scorer(range(4, 13), later := []), optimizer, tmp_path / "state", patience=4)
    assert resumed_history == history and np.array_equal(later, seen[3:])
    assert np.array_equal(resumed["scores"], unbroken["scores"])
