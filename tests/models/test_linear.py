import numpy as np
import pytest

from seqlab._core import features
from seqlab.models import linear

# Keys past 2**63 would be merged if they ever passed through floats.
KEYS = np.array([2**64 - 1 - n for n in range(12)] + list(range(12)), np.uint64)


def random_model(seed, num_labels, num_keys=6):
    """A model's arrays, and its weights for KEYS as [key, label] and [key, from, to]."""
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(KEYS))
    dense, sparse, paired = (sorted(shuffled[start : start + num_keys], key=lambda at: KEYS[at]) for start in (0, 6, 3))
    table = np.zeros((len(KEYS), num_labels), np.float32)
    table[dense] = random.normal(size=(num_keys, num_labels))
    for at in sparse:
        table[at, random.integers(num_labels, size=2)] = random.normal(size=2)
    blocks = np.zeros((len(KEYS), num_labels, num_labels), np.float32)
    blocks[paired] = random.normal(size=(num_keys, num_labels, num_labels))
    row, label = np.nonzero(table[sparse])
    arrays = {
        "dense_keys": KEYS[dense],
        "dense": table[dense].ravel(),
        "sparse_keys": KEYS[sparse],
        "sparse_sizes": np.bincount(row, minlength=num_keys).astype(np.uint16),
        "sparse_labels": label.astype(np.uint16),
        "sparse": table[sparse][row, label],
        "transition_feature_keys": KEYS[paired],
        "transition_features": blocks[paired].ravel(),
        "transitions": random.normal(size=num_labels**2).astype(np.float32),
    }
    return arrays, table, blocks


def blocks_of(arrays, num_labels):
    blocks = arrays["transition_features"].reshape(-1, num_labels, num_labels)
    by_key = dict(zip(arrays["transition_feature_keys"].tolist(), blocks, strict=True))
    return np.array([by_key.get(key, np.zeros((num_labels, num_labels))) for key in KEYS.tolist()])


def test_rows_for_repeated_and_unknown_keys():
    arrays, table, _ = random_model(0, 3)
    asked = np.random.default_rng(0).integers(len(KEYS), size=100)
    assert np.array_equal(linear.rows(arrays, KEYS[asked], 3), table[asked])
    assert linear.rows(arrays, KEYS[:0], 3).shape == (0, 3)


def test_nonzero_cells_and_keys():
    arrays, table, _ = random_model(0, 3)
    expected = [(KEYS[at], label, table[at, label]) for at, label in np.argwhere(table)]
    assert sorted(zip(*linear.nonzero_cells(arrays, 3), strict=True)) == sorted(expected)
    assert linear.feature_keys(arrays).tolist() == sorted(KEYS[table.any(axis=1)].tolist())


def test_relabelling_moves_weights_and_gives_new_labels_zeros():
    arrays, table, blocks = random_model(1, 3)
    wider = linear.relabelled(arrays, "abc", "cxab")
    features.Weights(4, wider)
    order = [2, 3, 0, 1]
    assert np.array_equal(linear.rows(wider, KEYS, 4), np.pad(table, [(0, 0), (0, 1)])[:, order])
    assert np.array_equal(blocks_of(wider, 4), np.pad(blocks, [(0, 0), (0, 1), (0, 1)])[:, order][:, :, order])
    transitions = np.pad(arrays["transitions"].reshape(3, 3), (0, 1))[order][:, order]
    assert np.array_equal(wider["transitions"], transitions.ravel())


@pytest.mark.parametrize(("size_a", "size_b"), [(6, 6), (6, 0), (0, 0)])
@pytest.mark.parametrize("seed", range(4))
def test_adding(seed, size_a, size_b):
    a, table_a, blocks_a = random_model(seed, 3, size_a)
    b, table_b, blocks_b = random_model(seed + 10, 3, size_b)
    total = linear.added(a, b, 3)
    features.Weights(3, total)
    assert np.array_equal(linear.rows(total, KEYS, 3), table_a + table_b)
    assert np.allclose(blocks_of(total, 3), blocks_a + blocks_b)
    assert np.array_equal(total["transitions"], a["transitions"] + b["transitions"])
