"""The forms that seqlab.chain takes and gives, and what it says about bad input."""

import _thread
import re
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from seqlab import DataError, chain

RANDOM = np.random.default_rng(0)
EMISSIONS = RANDOM.normal(size=(4, 6, 3)).astype(np.float32)
TRANSITIONS = RANDOM.normal(size=(3, 3)).astype(np.float32)
PER_TOKEN = RANDOM.normal(size=(4, 5, 3, 3))
LENGTHS = [6, 0, 1, 4]
ONE = EMISSIONS[0]

OUTSIDE, BEGIN, INSIDE = range(3)
BIO_EMISSIONS = np.array([[0, 0, -np.inf], [0, 0, 0]])
BIO_TRANSITIONS = np.array([[0, 0, -np.inf], [0, 0, 0], [0, 0, 0]])


def test_a_span_is_as_probable_as_its_paths_and_not_as_its_tokens():
    spans = [(0, [BEGIN, INSIDE], INSIDE), (0, [BEGIN], INSIDE), (0, [BEGIN])]
    assert_allclose(chain.span_probability(BIO_EMISSIONS, BIO_TRANSITIONS, spans), [0.2, 0.4, 0.6], rtol=1e-6)


def test_n_best_and_pins_under_bio():
    scores = BIO_EMISSIONS, BIO_TRANSITIONS
    paths = chain.n_best(*scores, 10)
    assert len({tuple(path.labels) for path in paths}) == len(paths) == 5
    assert_allclose([np.exp(path.score - chain.log_partition(*scores)) for path in paths], 0.2, rtol=1e-6)
    assert [path.labels.tolist() for path in chain.n_best(*scores, 10, pinned={1: INSIDE})] == [[BEGIN, INSIDE]]
    with pytest.raises(DataError, match="token 0: no path is left, because every label is ruled out"):
        chain.n_best(*scores, 10, pinned={0: INSIDE})
    assert chain.log_partition(*scores, pinned=[-1, -1]) == chain.log_partition(*scores)


@pytest.mark.parametrize("per_token", [False, True])
@pytest.mark.parametrize(
    "function", [chain.log_partition, chain.marginals, chain.pair_marginals, chain.transition_counts]
)
def test_a_batch_gives_what_its_sequences_give_alone(function, per_token):
    pinned, allowed = np.full((4, 6), -1), np.ones((4, 6, 3), bool)
    pinned[3, 1], allowed[2, 0, 1] = 2, False
    padded = np.where(np.arange(6)[:, None] < np.array(LENGTHS)[:, None, None], EMISSIONS, np.nan)

    def cut(array, fewer=0):
        return [item[: max(length - fewer, 0)] for item, length in zip(array, LENGTHS, strict=True)]

    matrices = cut(PER_TOKEN, 1) if per_token else [TRANSITIONS + index for index in range(4)]
    stacked_matrices = PER_TOKEN if per_token else np.stack([[matrix] * 5 for matrix in matrices])
    stacked = function(padded, stacked_matrices, lengths=LENGTHS, pinned=pinned, allowed=allowed)
    listed = function(cut(padded), matrices, pinned=[None, {}, [-1], {1: 2}], allowed=[None, *cut(allowed)[1:]])
    assert isinstance(stacked, np.ndarray) and isinstance(listed, list)
    for index, length in enumerate(LENGTHS):
        alone = function(
            cut(padded)[index],
            matrices[index],
            pinned=pinned[index, :length],
            allowed=allowed[index, :length],
        )
        assert_array_equal(listed[index], alone)
        expected = np.zeros_like(stacked[index])
        expected[tuple(map(slice, np.shape(alone)))] = alone
        assert_allclose(stacked[index], expected, atol=1e-6)


def test_paths_and_spans_of_a_batch():
    sequences = [item[:length] for item, length in zip(EMISSIONS, LENGTHS, strict=True)]
    gold = np.where(np.arange(6) < np.array(LENGTHS)[:, None], EMISSIONS.argmax(axis=2), -100)
    spans = [[(2, [0, 1])], [], [(0, [2])], [(3, [1], 0), (0, [1], 0)]]
    stacked = chain.loss_augmented(EMISSIONS, TRANSITIONS, gold, lengths=LENGTHS)
    listed = chain.viterbi(sequences, TRANSITIONS)
    runners_up = chain.n_best(EMISSIONS, TRANSITIONS, 2, lengths=LENGTHS)
    probabilities = chain.span_probability(sequences, TRANSITIONS, spans)
    for index, emissions in enumerate(sequences):
        labels, score = chain.loss_augmented(emissions, TRANSITIONS, gold[index, : len(emissions)])
        assert stacked.labels[index].tolist() == [*labels] + [-1] * (6 - len(labels))
        assert stacked.score[index] == score
        np.testing.assert_equal(listed[index], chain.viterbi(emissions, TRANSITIONS))
        np.testing.assert_equal(runners_up[index], chain.n_best(emissions, TRANSITIONS, 2))
        assert_array_equal(probabilities[index], chain.span_probability(emissions, TRANSITIONS, spans[index]))
    assert chain.viterbi(EMISSIONS, TRANSITIONS, pinned={(3, 5): 1, (2, 5): 0}).labels[2:, 5].tolist() == [
        0,
        1,
    ]


def test_an_empty_batch():
    assert chain.viterbi([], TRANSITIONS) == chain.loss_augmented([], TRANSITIONS, []) == []
    assert chain.marginals(EMISSIONS[:0], TRANSITIONS).shape == (0, 6, 3)
    assert chain.pair_marginals(EMISSIONS[:, :0], TRANSITIONS).shape == (4, 0, 3, 3)


LAYOUTS = {
    "float64": lambda array: array.astype(np.float64),
    "columns first": np.asfortranarray,
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "every other": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "unaligned": lambda array: np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1).reshape(array.shape),
    "big-endian": lambda array: array.astype(">f4"),
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_gives_the_same_and_is_left_unchanged(layout):
    emissions, transitions = layout(ONE), layout(TRANSITIONS)
    np.testing.assert_equal(chain.viterbi(emissions, transitions), chain.viterbi(ONE.copy(), TRANSITIONS))
    assert_array_equal(chain.marginals(emissions, transitions), chain.marginals(ONE, TRANSITIONS))
    assert_array_equal(emissions, ONE)


def test_threads_change_neither_results_nor_errors():
    emissions = np.random.default_rng(1).normal(size=(1500, 20, 3))
    assert_array_equal(chain.marginals(emissions, TRANSITIONS, threads=3), chain.marginals(emissions, TRANSITIONS))
    emissions[700:, 5, 1] = np.nan
    with pytest.raises(DataError, match="sequence 700, token 5"):
        chain.viterbi(emissions, TRANSITIONS, threads=3)


@pytest.mark.parametrize("job", ["many sequences", "log domain", "many paths"])
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_long_call(job, threads):
    """The timer can run only if the GIL is free. A call that does not stop early ends in a DataError."""
    random = np.random.default_rng(0)
    transitions = random.normal(size=(300, 300)) * (200 if job == "log domain" else 1)
    length, repeats = {"many sequences": (200, 10_000), "log domain": (5000, 2), "many paths": (1000, 2)}[job]
    batch = [random.normal(size=(length, 300)) * transitions.std()] * repeats + [np.full((1, 300), np.nan)]
    timer = threading.Timer(0.1, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        try:
            if job == "many paths":
                chain.n_best(batch, transitions, 20_000, threads=threads)
            else:
                chain.log_partition(batch, transitions, threads=threads)
        finally:
            timer.join()
    assert caught.value.__context__ is None


def spoiled(array, place, value):
    array = array.astype(np.float64)
    array[place] = value
    return array


BAD_INPUT = [
    ("emissions must be [token, label] or", {"emissions": ONE[0]}),
    ("emissions must hold real numbers, not complex", {"emissions": ONE.astype(complex)}),
    ("emissions must hold real numbers", {"emissions": None}),
    ("rows of equal length", {"emissions": [[1, 2, 3], [1, 2]]}),
    ("at least one label", {"emissions": ONE[:, :0]}),
    ("sequence 1: emissions must be [token, 3 labels]", {"emissions": [ONE, ONE[:, :2]]}),
    ("sequence 0: emissions must be [token, 3 labels]", {"emissions": [EMISSIONS]}),
    (
        "sequence 2, token 4: the emission of label 1 is NaN",
        {"emissions": spoiled(EMISSIONS, (2, 4, 1), np.nan)},
    ),
    ("token 0: the emission of label 2", {"emissions": spoiled(ONE, (0, 2), np.inf)}),
    ("token 5: the emission of label 0", {"emissions": spoiled(ONE, (5, 0), 1e300)}),
    ("the transition from label 2 to label 0", {"transitions": spoiled(TRANSITIONS, (2, 0), np.nan)}),
    ("token 4: the transition from label 1", {"transitions": spoiled(PER_TOKEN[0], (3, 1, 0), np.inf)}),
    ("shape (3, 3), or (5, 3, 3)", {"transitions": PER_TOKEN[0, :4]}),
    ("shape (3, 3), or (4, 5, 3, 3)", {"emissions": EMISSIONS, "transitions": PER_TOKEN[0]}),
    ("or be a list with an array for each", {"emissions": [ONE, ONE[:2]], "transitions": PER_TOKEN[0]}),
    ("one item for each of 2 sequences", {"emissions": [ONE, ONE], "transitions": [TRANSITIONS]}),
    ("sequence 1: transitions must", {"emissions": [ONE, ONE[:2]], "transitions": [PER_TOKEN[0]] * 2}),
    ("token 1: no path is left, because no allowed transition", {"transitions": np.full((3, 3), -np.inf)}),
    ("sequence 1, token 3: no path", {"emissions": [ONE, spoiled(ONE, 3, -np.inf)]}),
    ("lengths goes only with", {"lengths": [6]}),
    ("lengths must have the shape (4,)", {"emissions": EMISSIONS, "lengths": [6]}),
    ("sequence 2: its length is 7", {"emissions": EMISSIONS, "lengths": [6, 6, 7, -1]}),
    ("lengths must hold integers", {"emissions": EMISSIONS, "lengths": [1.5] * 4}),
    ("token 2: the pinned label is 3", {"pinned": {2: 3}}),
    ("token 0: the pinned label is -2", {"pinned": [-2] * 6}),
    ("pinned names the place 6", {"pinned": {6: 0}}),
    ("pinned names the place 1", {"emissions": EMISSIONS, "pinned": {1: 0}}),
    ("pinned must hold integers", {"pinned": {1: "B-X"}}),
    ("pinned must have the shape (6,)", {"pinned": [0]}),
    ("allowed must hold booleans", {"allowed": np.ones((6, 3))}),
    ("allowed must have the shape (6, 3)", {"allowed": np.ones((3, 6), bool)}),
    ("threads must be an integer of 1 or more", {"threads": 0}),
]


@pytest.mark.parametrize("function", [chain.viterbi, chain.marginals])
@pytest.mark.parametrize(("message", "arguments"), BAD_INPUT, ids=[message for message, _ in BAD_INPUT])
def test_bad_input_is_named(function, message, arguments):
    with pytest.raises(DataError, match=re.escape(message)):
        function(**{"emissions": ONE, "transitions": TRANSITIONS} | arguments)


@pytest.mark.parametrize(
    ("function", "message", "arguments"),
    [
        (chain.n_best, "count must be an integer of 1 or more", {"count": 0}),
        (chain.loss_augmented, "gold must hold a label", {"gold": None}),
        (chain.loss_augmented, "token 5: the gold label is 3", {"gold": [0, 0, 0, 0, 0, 3]}),
        (chain.loss_augmented, "cost must have the shape (3, 3)", {"gold": [0] * 6, "cost": [1, 2]}),
        (
            chain.loss_augmented,
            "cost[0, 1] is nan",
            {"gold": [0] * 6, "cost": spoiled(TRANSITIONS, (0, 1), np.nan)},
        ),
        (chain.span_probability, "span 0: give a list of (start, labels)", {"spans": (0, [1])}),
        (chain.span_probability, "span 1: it has 2 labels from token 5", {"spans": [(0, [1]), (5, [1, 1])]}),
        (chain.span_probability, "span 0: it has 0 labels", {"spans": [(0, [])]}),
        (chain.span_probability, "labels must be from 0 to 2", {"spans": [(0, [3])]}),
        (chain.span_probability, "labels must be from 0 to 2", {"spans": [(0, [0], -1)]}),
    ],
)
def test_bad_arguments_of_one_function_are_named(function, message, arguments):
    with pytest.raises(DataError, match=re.escape(message)):
        function(ONE, TRANSITIONS, **arguments)
