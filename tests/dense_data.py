"""Small problems on dense features, for checking the learners against their references."""

import numpy as np
from hypothesis import strategies as st


def dense_problem(seed, sequences, labels, features, longest=5):
    """X and y. Labels first appear in order, so each one's number is also its place in `classes_`."""
    random = np.random.default_rng(seed)
    y = [list(range(labels))]
    y += [random.integers(labels, size=random.integers(1, longest + 1)).tolist() for _ in range(sequences - 1)]
    centres = random.normal(size=(labels, features))
    X = [(centres[gold] + random.normal(size=(len(gold), features))).astype(np.float32).astype(float) for gold in y]
    return X, y


def all_weights(estimator, num_features):
    """[feature, label] stacked on [from, to]."""
    return np.concatenate([estimator.weights(map(str, range(num_features))), estimator.transitions_]).astype(float)


PROBLEMS = st.builds(dense_problem, st.integers(0, 999), st.integers(1, 6), st.integers(1, 4), st.integers(1, 3))
