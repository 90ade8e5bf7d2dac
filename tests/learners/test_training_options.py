"""Document weights, unknown labels and further training."""

import itertools
import logging

import numpy as np
import pytest

import seqlab
from model_parts import sentence_scores, tensors_of
from seqlab import CRF, DataError, Document, Span, Template
from seqlab.training_set import targets
from seqlab.training_set.partial import gather_partly_labelled

WORDS = Template("U0:%x[0,0]\nU1:%x[-1,0]\nB2:%x[0,0]\nB")
DRUGS = ["take/O aspirin/B-DRUG now/O", "folic/B-DRUG acid/I-DRUG helps/O"]
SIGNS = ["has/O fever/B-SIGN now/O", "sore/B-SIGN throat/I-SIGN"]


@pytest.fixture
def columns(tmp_path):
    """Reads sentences such as "take/O aspirin/B-DRUG" as one column file."""

    def read(*sentences):
        path = tmp_path / "data.conll"
        path.write_text("\n\n".join(s.replace(" ", "\n").replace("/", " ") for s in sentences) + "\n")
        return seqlab.read(path, relabel={"?": "?"} if "?" in "".join(sentences) else None)

    return read


def scores(tagger, words):
    """The emissions [token, label] and transitions [step, from, to] of a sentence."""
    [(emissions, transitions)] = sentence_scores(tagger, [words])
    size = len(tagger.labels)
    steps = np.broadcast_to(transitions, (len(words) - 1, size, size))
    return emissions, steps


def fitted(documents, *, c2=0.1, **options):
    learner = CRF(c2=c2, solver="lbfgs", tolerance=1e-7, all_pairs=True)
    return seqlab.train(documents, learner=learner, keep_rare=True, **options), learner.objective_


@pytest.mark.parametrize("features", [WORDS, None])
def test_a_weight_counts_as_that_many_copies(columns, features):
    drugs, signs, empty = columns(*DRUGS), columns(*SIGNS), [Document("")]
    _, weighted = fitted(drugs + empty + signs, weights=[1, 7, 3], features=features)
    _, copied = fitted(drugs + signs * 3, features=features)
    _, plain = fitted(drugs + signs, features=features)
    assert weighted == pytest.approx(copied, rel=1e-3)
    assert weighted > 1.1 * plain


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1], "2 documents but 1"), ([1, -1], "document 1"), ([np.nan, 1], "document 0"), ([0, 0], "weight 0")],
)
def test_bad_weights(columns, weights, message):
    with pytest.raises(DataError, match=message):
        seqlab.train(columns(*DRUGS) + columns(*SIGNS), weights=weights)


def test_the_loss_sums_over_unknown_labels(columns):
    sentences = [*DRUGS, "take/O folic/? acid/I-DRUG", "a/? b/?"]
    tagger, objective = fitted(columns(*sentences), features=WORDS, unknown_label="?")
    assert tagger.labels == ("B-DRUG", "I-DRUG", "O")
    weights = [array for array in tensors_of(tagger.model.layer).values() if array.dtype == np.float32]
    expected = 0.1 * sum(np.square(array).sum() for array in weights)
    for sentence in sentences:
        words, labels = zip(*(token.split("/") for token in sentence.split()), strict=True)
        emissions, steps = scores(tagger, words)
        every, agreeing = [], []
        for path in itertools.product(range(3), repeat=len(words)):
            every.append(emissions[range(len(path)), path].sum() + steps[range(len(steps)), path[:-1], path[1:]].sum())
            if all(label in ("?", tagger.labels[at]) for label, at in zip(labels, path, strict=True)):
                agreeing.append(every[-1])
        expected += np.logaddexp.reduce(every) - np.logaddexp.reduce(agreeing)
    assert objective == pytest.approx(expected, rel=1e-4)


def learned_labels(documents, scheme):
    labels, codes = targets.constrained(gather_partly_labelled(documents, seqlab.Tokenizer(), "?"), scheme)
    return " ".join(labels.names[code] if code < len(labels.names) else "?" for code in codes)


@pytest.mark.parametrize(
    ("written", "scheme", "expected"),
    [
        ("B-X ? O", None, "B-X ? O"),
        ("B-X ? O", "bioes", "? ? O"),
        ("B-X I-X ? B-X", "bioes", "B-X ? ? S-X"),
        ("? I-X O", "bio", "? I-X O"),
        ("? I-X O", "bioes", "? E-X O"),
        ("? I-X I-X", "bioes", "? I-X E-X"),
        ("? I-X ?", "bioes", "? ? ?"),
        ("S-X ? E-X", "bioes", "S-X ? E-X"),
        ("S-X ? E-X", "bio", "B-X ? I-X"),
        ("B-X | ? | I-X", "bioes", "S-X ? S-X"),
        ("I-X O ? I-X", "bio", "B-X O ? ?"),
        ("B-? I-? B-X", "bioes", "? ? S-X"),
        ("NOUN ? VERB", None, "NOUN ? VERB"),
    ],
)
def test_labels_beside_unknown_tokens_claim_only_what_is_known(columns, written, scheme, expected):
    sentences = [" ".join(f"w/{label}" for label in part.split()) for part in written.split("|")]
    assert learned_labels(columns(*sentences), scheme) == expected


def test_annotated_spans_keep_their_edges_inside_an_unknown_span():
    documents = [Document("x y"), Document("a b c d", [Span(0, 5, "?"), Span(2, 3, "X")])]
    assert learned_labels(documents, None) == "O O ? S-X ? O"


def test_an_unknown_span_teaches_no_label_and_no_sentence_break():
    sure = Document("Take aspirin now.", [Span(5, 12, "DRUG")])
    unsure = Document("Take aspirin now. Then rest.", [Span(0, 28, "?")])
    tagger = seqlab.train([sure] * 3 + [unsure] * 9, unknown_label="?", keep_rare=True)
    assert tagger.types == ("DRUG",) and tagger.tag(sure.text) == sure.spans
    assert len(tagger.model.no_break_contexts) == 0
    with pytest.raises(DataError, match="fully labelled"):
        seqlab.train([sure], dev=[unsure], unknown_label="?")


@pytest.mark.parametrize("features", [WORDS, None])
def test_further_training_forgets_nothing(columns, tmp_path, features):
    first, _ = fitted(columns(*DRUGS), features=features)
    first.save(path := tmp_path / "first.seqlab")
    idle = seqlab.train(columns(*SIGNS), start=path, learner=CRF(max_iterations=0), keep_rare=True)
    assert set(idle.types) == {"DRUG", "SIGN"} and path.read_bytes() == first.to_bytes()
    words, old = ["take", "folic", "acid"], [idle.labels.index(label) for label in first.labels]
    (emissions, steps), (new_emissions, new_steps) = scores(first, words), scores(idle, words)
    assert np.array_equal(new_emissions[:, old], emissions)
    assert np.array_equal(new_steps[:, old][:, :, old], steps)

    further, _ = fitted(columns(*SIGNS), start=first)
    assert [span.label for span in further.tag("has fever now")] == ["SIGN"]
    assert [span.text for span in further.tag("folic acid helps")] == ["folic acid"]


def test_further_training_spells_labels_as_the_first_model_does(columns):
    first, _ = fitted(columns(*DRUGS), features=WORDS, scheme="bioes")
    further, _ = fitted(columns(*SIGNS), start=first)
    assert set(further.labels) - set(first.labels) == {"S-SIGN", "B-SIGN", "E-SIGN"}


@pytest.mark.parametrize(("before", "after"), [(True, False), (False, True), (["DRUG"], False)])
def test_further_training_never_weakens_privacy_in_silence(columns, caplog, before, after):
    first = seqlab.train(
        [doc.replace(group=group) for doc in columns(*DRUGS) for group in "abc"], features=WORDS, keep_rare=before
    )
    with caplog.at_level(logging.WARNING, "seqlab"):
        further = seqlab.train(columns("Quorvin/B-NAME"), start=first, keep_rare=after)
    assert "rare words" in caplog.text
    assert further.model.keep_rare == (before or after)
    assert further.model.layer.scorer.features.mask_numbers
    [key] = seqlab._core.features.attribute_keys(["U0:Quorvin"])
    assert (key in further.model.layer.scorer.weights["dense_keys"]) == after


def test_what_further_training_refuses(columns):
    plain, _ = fitted(columns("a/DT/DET cat/NN/NOUN"), features=Template("U:%x[0,1]"))
    with pytest.raises(ValueError, match="come from the model"):
        seqlab.train(columns(*DRUGS), start=plain, scheme="bio")
    with pytest.raises(DataError, match="no column 1"):
        seqlab.train(columns("a/DET cat/NOUN"), start=plain)
    with pytest.raises(DataError, match="longer spans"):
        seqlab.train(columns("a/DT/B-NP cat/NN/I-NP"), start=plain)
