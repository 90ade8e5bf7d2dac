"""The forms that X and y may take, and what is said of those that they may not."""

import enum
import types
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse

from seqlab import CRF, DataError
from seqlab._core import estimator, features


def matrices(seed=0, width=5):
    random = np.random.default_rng(seed)
    X = [random.normal(size=(size, width)) * (random.random((size, width)) < 0.7) for size in (3, 0, 1, 6, 4)]
    return [rows.astype(np.float32) for rows in X], [rows[:, :3].argmax(axis=1) for rows in X]


@pytest.mark.parametrize(
    ("token", "values"),
    [
        ({"a": "x", "b": ""}, {"a:x": 1, "b:": 1}),
        ({"a": 2, "b": -0.5, "c": True, "d": False}, {"a": 2, "b": -0.5, "c": 1}),
        (
            {"a": np.float32(3), "b": np.True_, "c": Fraction(1, 4), "d": np.array(2)},
            {"a": 3, "b": 1, "c": 0.25, "d": 2},
        ),
        ({"a": {"b": {"c": "x", "d": 2}}, "e": 1}, {"a:b:c:x": 1, "a:b:d": 2, "e": 1}),
        ({"a": ["x", "y"], "b": {"z"}, "c": ("w",), "d": []}, {"a:x": 1, "a:y": 1, "b:z": 1, "c:w": 1}),
        ({b"a": b"x", "é".encode(): "药", "😀": b"\xff"}, {"a:x": 1, "é:药": 1, "😀:\udcff": 1}),
        ({"v": np.array([0.5, 0, 2]), 7: 3, np.int64(8): "x"}, {"v:0": 0.5, "v:2": 2, "7": 3, "8:x": 1}),
        (types.MappingProxyType({"a": types.MappingProxyType({"b": 2})}), {"a:b": 2}),
        (["a:2", "b", "b", b"c", ""], {"a:2": 1, "b": 2, "c": 1, "": 1}),
        (np.array(["a", "b"]), {"a": 1, "b": 1}),
        ({f"key{n}": f"{n}" for n in range(600)}, {f"key{n}:{n}": 1 for n in range(600)}),
    ],
)
def test_names_and_values_follow_crfsuite(token, values):
    crf = CRF().fit([[token, []]], [["A", "B"]])
    assert crf.feature_names_ == tuple(sorted(values))
    expected = np.array(list(values.values())) @ crf.weights(values)
    assert expected[0] > 0
    for emissions in crf.emissions([[token], [values]]):
        assert emissions[0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("alphabet", ["\0", "\x7f", "".join(map(chr, range(128)))], ids=["lowest", "highest", "all"])
def test_ascii_of_every_length_has_the_key_of_the_plain_hash(alphabet):
    random = np.random.default_rng(0)
    texts = ["".join(alphabet[at] for at in random.integers(len(alphabet), size=size)) for size in range(100)]
    names = [f"k:{text}" for text in texts]
    for tokens in ([[name] for name in names], [{"k": text} for text in texts], [{"k": [text]} for text in texts]):
        keys = estimator.read_dataset([tokens], False)[3][0]
        assert keys.tolist() == features.attribute_keys(names).tolist()


def test_a_dict_and_a_list_name_the_same_feature():
    y = [["A", "B"]]
    from_dicts = CRF().fit([[{"w": "a:b"}, {"w": {"é": "药"}}]], y)
    assert from_dicts.to_bytes() == CRF().fit([[["w:a:b"], ["w:é:药"]]], y).to_bytes()


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: rows.astype(np.float64),
        np.asfortranarray,
        list,
        scipy.sparse.csr_matrix,
        scipy.sparse.coo_array,
        lambda rows: [dict(enumerate(row)) for row in rows],
        lambda rows: [{str(column): value for column, value in enumerate(row)} for row in rows.tolist()],
    ],
)
def test_an_array_acts_like_its_numbered_keys(convert):
    X, y = matrices(width=12)
    expected, crf = CRF().fit(X, y), CRF().fit(map(convert, X), y)
    assert crf.state_features_ == expected.state_features_
    assert crf.predict(map(convert, X)) == crf.predict(X) == expected.predict(X)


def test_a_sparse_matrix_may_be_very_wide():
    rows = scipy.sparse.csr_array(([1.0, 1.0], [3, 2**40], [0, 1, 2]), shape=(2, 2**41))
    crf = CRF().fit([rows], [["A", "B"]])
    assert crf.feature_names_ == (str(2**40), "3")
    assert crf.predict([rows[::-1]]) == [["B", "A"]]


def test_negative_values_get_weights():
    crf = CRF().fit([[{"v": -1}], [{"v": 1}]], [["A"], ["B"]])
    assert crf.state_features_["v", "A"] < 0 < crf.state_features_["v", "B"]


def test_values_that_first_differ_from_one_late_in_the_data():
    X, y = [[{"a": 1}]] * 5000 + [[{"b": 3}]] + [[{"a": 1}]] * 5000, [["A"]] * 5000 + [["B"]] + [["A"]] * 5000
    expected = CRF(tolerance=1e-7).fit([[{"a": 1}], [{"b": 3}]], [["A"], ["B"]], sample_weight=[10000, 1])
    assert CRF().fit(X, y).objective_ == pytest.approx(expected.objective_, rel=1e-2)


def test_generators_are_read_once():
    X, y = [[{"w": "a"}, {"w": "b"}], [], [{"w": "b"}]], [["A", "B"], [], ["B"]]

    def once(sequences):
        return (iter(sequence) for sequence in sequences)

    crf = CRF().fit(once(X), once(y), dev=(once(X), once(y)))
    assert crf.predict(once(X)) == y
    assert crf.score(once(X), once(y)) == 1


def test_empty_sequences_and_tokens():
    crf = CRF().fit([[], [["a"], []], []], [[], ["A", "B"], []], sample_weight=[5, 1, 5])
    assert crf.objective_ == CRF().fit([[["a"], []]], [["A", "B"]]).objective_
    assert crf.predict([]) == crf.predict_marginals([]) == crf.predict_n_best([], 2) == []
    assert crf.predict([[], np.array([]), [{"unseen": 1}]]) == [[], [], ["A"]]
    assert [len(rows) for rows in crf.predict_marginals([[], [{}]])] == [0, 1]


def test_no_features_at_all():
    crf = CRF().fit([[[], []]], [["A", "B"]])
    assert CRF.load(crf.to_bytes()).predict([[[], []]]) == [["A", "B"]]
    assert crf.state_features_ == {}


def test_one_label():
    crf = CRF().fit([[["a"], ["b"]]], [["A", "A"]])
    assert crf.predict([[["c"]]]) == [["A"]]
    assert crf.predict_marginals([[["a"]]]) == [[{"A": pytest.approx(1)}]]


class Colour(str, enum.Enum):
    RED = "red"


@pytest.mark.parametrize(
    ("given", "classes"),
    [
        (np.array([10, 2]), [10, 2]),
        ([np.True_, False], [True, False]),
        ([Colour.RED, np.str_("")], ["red", ""]),
    ],
)
def test_labels_keep_their_values(given, classes):
    X = [[["a"], ["b"]]]
    crf = CRF.load(CRF().fit(X, [given]).to_bytes())
    assert repr(crf.classes_) == repr(crf.predict(X)[0]) == repr(classes)
    assert crf.score(X, [given]) == 1


def holding_itself():
    token = {}
    token["again"] = token
    return token


@pytest.mark.parametrize(
    "token",
    [
        *({"Quorvin": value} for value in (float("nan"), -float("inf"), 1e39, 10**400, None, 1j, object())),
        {"a": {"Quorvin": None}},
        {"a": ["Quorvin", 1]},
        {"a": np.array([1, np.nan])},
        {"a": np.zeros((2, 2))},
        {None: "Quorvin"},
        [0.5, 1.5],
        "Quorvin",
        None,
        holding_itself(),
    ],
)
def test_a_bad_token_is_placed_and_not_quoted(token):
    X, y = [[], [{"a": 1}, {"a": 1}, token]], [[], ["A", "B", "A"]]
    crf = CRF().fit([[{"a": 1}]], [["A"]])
    for call in (lambda: crf.fit(X, y), lambda: crf.predict(X)):
        with pytest.raises(DataError, match=r"^sequence 1, token 2: ") as raised:
            call()
        assert "Quorvin" not in str(raised.value)


def damaged(name, values):
    rows = scipy.sparse.csr_array(np.ones((1, 2)))
    setattr(rows, name, np.array(values))
    return rows


@pytest.mark.parametrize(
    "sequence",
    [
        "text",
        {"a": 1},
        None,
        np.ones(2),
        np.ones((1, 1, 2)),
        np.ones((1, 3)),
        [np.ones(2), np.ones(1)],
        np.ones((1, 2), complex),
        np.array([[1, np.inf]]),
        np.array(None),
        scipy.sparse.csr_array(np.ones((1, 3))),
        scipy.sparse.csr_array(np.ones((1, 2), complex)),
        damaged("indices", [0, -1]),
        damaged("indptr", [0, 9]),
        damaged("indptr", [0]),
    ],
)
def test_a_bad_sequence_is_placed(sequence):
    good = np.ones((1, 2))
    with pytest.raises(DataError, match=r"^sequence 1\b"):
        CRF().fit([good, sequence], [["A"], ["B"]])


def test_arrays_must_be_as_wide_as_in_training():
    crf = CRF.load(CRF().fit(*matrices(width=5)).to_bytes())
    with pytest.raises(DataError, match="4 columns, but 5"):
        crf.predict([np.ones((1, 4))])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([], [], "nothing to train on"),
        ([[]], [[]], "nothing to train on"),
        ([[["a"]]], [[None]], "nothing to train on"),
        ([[["a"]], [["b"]]], [["A"]], "X has 2 sequences but y has 1"),
        ([[["a"]], [["b"]]], [["A"], ["A", "B"]], "sequence 1 has 1 tokens but 2 labels"),
        ([[["a"], ["b"]]], ["AB"], "sequence 0: its labels must be a list"),
        ([[["a"], ["b"]]], [["1", 1]], "sequence 0, token 1: its label must be str"),
        ([[["a"], ["b"]]], [[None, 0.5]], "sequence 0, token 1: its label must be str or int"),
        ([[["a"]]], [[["A"]]], "sequence 0, token 0"),
        ([[[]] * 5000], [range(5000)], "5,000 labels"),
        (scipy.sparse.csr_matrix(np.eye(2)), [["A"], ["B"]], "not one sparse matrix"),
        (None, [], "X must be a list"),
    ],
)
def test_data_that_cannot_be_fitted(X, y, message):
    with pytest.raises(DataError, match=message):
        CRF().fit(X, y)


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [1, 1e39], [0, 0], ["1", "2"]])
def test_bad_sample_weights(weights):
    with pytest.raises(DataError, match="weight"):
        CRF().fit([[["a"]], [["b"]]], [["A"], ["B"]], sample_weight=weights)


def test_score_checks_shapes_and_skips_unknown_labels():
    crf = CRF().fit([[["a"], ["b"]]], [["A", "B"]])
    X = [[["a"]], [["a"], ["b"]]]
    assert crf.score(X, [["A"], [None, "new"]]) == 0.5
    with pytest.raises(DataError, match="sequence 0 has 1 tokens but 2 labels"):
        crf.score(X, [["A", "A"], ["B"]])
    with pytest.raises(DataError, match="nothing to score"):
        crf.score([], [])
    with pytest.raises(DataError, match=r"^dev: sequence 0"):
        crf.fit(X, [["A"], ["A", "B"]], dev=(X, [["A", "A"], ["B"]]))


def test_huge_values_give_probabilities_or_an_error():
    crf = CRF().fit([[{"v": -1}, {"v": 1}]], [["A", "B"]])
    assert crf.predict_marginals([[{"v": 1e6}, {"v": -1e6}]]) == [
        [pytest.approx({"A": 0, "B": 1}), pytest.approx({"A": 1, "B": 0})]
    ]
    with pytest.raises(DataError, match=r"^sequence 70000, token 1: its scores overflow"):
        crf.predict([[]] * 70000 + [[{"v": 1}, {"v": 3e38}]])


def test_input_that_changes_while_it_is_read():
    class Emptying:
        def __float__(self):
            sequence[0].clear()
            sequence.clear()
            return 1.0

    crf = CRF().fit([[{"v": -1}, {"v": 1}]], [["A", "B"]])
    sequence = [{"v": Emptying(), "w": "x" * 99}, *({"v": -1.5} for _ in range(99))]
    assert crf.predict([sequence]) == [["B"]]


def test_an_error_of_the_generator_comes_through():
    with pytest.raises(ZeroDivisionError):
        CRF().fit(([{"v": 1 / n}] for n in (1, 0)), [["A"], ["B"]])
