"""The core's keys and scores against templates expanded to strings."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from core_scores import flat_scores
from seqlab import Template, Tokenizer
from seqlab._core.features import attribute_keys
from seqlab.models.file import Model, named
from seqlab.reference.template import attribute_key, attributes
from seqlab.tagger import Tagger

# Few pieces, so that different lines and cells often expand to the same string.
TEXTS = st.lists(st.sampled_from(["a", "b", "/", "\0", "😀", "_B-1", "_B+1"]), max_size=2).map("".join)
ROWS = st.sampled_from([-8, -2, -1, 0, 0, 1, 2, 8])
CELLS = st.builds("%x[{},{}]{}".format, ROWS, st.integers(0, 1), TEXTS)
LINES = st.builds("{}{}{}".format, st.sampled_from("UUB"), TEXTS, st.lists(CELLS, max_size=3).map("".join))
SENTENCES = st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=5)


def check_scores(text, sentences, num_labels=3):
    """Gives two thirds of the attributes whole-number weights, whose sums are exact in any order."""
    random, arrays, weights = np.random.default_rng(0), {}, {}
    expanded = {kind: [attributes(text, sentence, kind) for sentence in sentences] for kind in "UB"}
    for kind, keys, values, size in [
        ("U", "dense_keys", "dense", num_labels),
        ("B", "edge_keys", "edges", 9),
    ]:
        names = sorted({name for sentence in expanded[kind] for token in sentence for name in token})
        names = sorted((name for at, name in enumerate(names) if at % 3 < 2), key=attribute_key)
        rows = random.integers(1, 1000, (len(names), size)).astype(np.float32)
        arrays |= {keys: attribute_keys(names), values: rows.ravel()}
        weights |= zip(names, rows, strict=True)
    empty = {
        "sparse_keys": np.uint64,
        "sparse_sizes": np.uint16,
        "sparse_labels": np.uint16,
        "sparse": np.float32,
    }
    arrays |= {name: np.zeros(0, dtype) for name, dtype in empty.items()}
    arrays["transitions"] = np.zeros(num_labels**2, np.float32)
    described = {
        "kind": "tagger",
        "labels": [f"label{number}" for number in range(num_labels)],
        "scheme": "given",
        "tokenizer": Tokenizer().to_dict(),
        "features": Template(text).settings(mask_numbers=False),
    }
    tagger = Tagger(Model(described, named("linear", arrays) | {"tokenizer.unbroken": np.zeros(0, np.uint64)}))

    def summed(tokens, size):
        return np.array([sum((weights.get(name, 0) for name in token), np.zeros(size)) for token in tokens])

    for sentence, of_tokens, of_edges in zip(sentences, expanded["U"], expanded["B"], strict=True):
        emissions, steps = flat_scores(tagger, sentence)
        assert np.array_equal(emissions, summed(of_tokens, num_labels).ravel())
        if len(arrays["edge_keys"]) and len(sentence) > 1:
            assert np.array_equal(steps, summed(of_edges[1:], 9).ravel())


@given(st.lists(st.text(st.characters(), max_size=40)))
def test_keys(strings):
    assert attribute_keys(strings).tolist() == [attribute_key(string) for string in strings]


def test_keys_are_part_of_the_model_format():
    assert attribute_keys(["", "U05:acute/renal"]).tolist() == [6448306529226005371, 1036985272709230948]


@settings(max_examples=150)
@given(st.lists(LINES, min_size=1, max_size=6), st.lists(SENTENCES, min_size=1, max_size=3))
def test_scores(lines, sentences):
    check_scores("\n".join(lines), sentences)


def test_a_sentence_that_outgrows_the_cache():
    text = "".join(f"U{row}:%x[{row},0]\n" for row in (-8, -1, 0, 8)) + "U:%x[1,0]%x[-1,0]"
    check_scores(text, [[(str(number % 650),) for number in range(800)]], num_labels=4000)
