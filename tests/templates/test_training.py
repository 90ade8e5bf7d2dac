import numpy as np
import pytest

import seqlab
from model_parts import sentence_scores
from seqlab import CRF, DataError, Document, Span, Template
from seqlab._core.features import attribute_keys
from seqlab.reference.template import attributes

TEXT = "U0:%x[0,0]\nU0:%x[1,0]\nU1:%x[-2,1]/%x[0,0]\nB2:%x[-1,1]\nB\n"
ROWS = "The DT I-NP\ncat NN I-NP\nsat VB O\n\nCats NN B-NP\n\nsat VB O\nsat VB O\n"


@pytest.fixture
def documents(tmp_path):
    (tmp_path / "rows.conll").write_text(ROWS)
    return seqlab.read(tmp_path / "rows.conll")


def stored(tagger, name="dense_keys"):
    return set(tagger.model.layer.scorer.weights[name].tolist())


def keys(*strings):
    return set(attribute_keys(strings).tolist())


def test_every_expansion_gets_weights_and_labels_stay_as_written(documents):
    tagger = seqlab.train(documents, features=Template(TEXT), keep_rare=True, learner=CRF(c2=0.01))
    sentences = [[tuple(row.split()) for row in block.splitlines()] for block in ROWS.split("\n\n")]
    for kind, name in [("U", "dense_keys"), ("B", "transition_feature_keys")]:
        expanded = (name for sentence in sentences for token in attributes(TEXT, sentence, kind) for name in token)
        assert stored(tagger, name) == keys(*expanded)
    loaded = seqlab.load(tagger.to_bytes())
    assert loaded.labels == ("B-NP", "I-NP", "O")
    assert loaded.tag_tokens(sentences) == [["I-NP", "I-NP", "O"], ["B-NP"], ["O", "O"]]


def test_a_scheme_converts_the_labels(documents):
    tagger = seqlab.train(documents, features=Template(TEXT), scheme="bioes", keep_rare=True)
    assert tagger.labels == ("B-NP", "E-NP", "O", "S-NP")


@pytest.mark.parametrize(("line", "learned"), [("", False), ("B", True), ("B01:", True), ("B:%x[0,0]", False)])
def test_only_a_b_line_without_cells_gives_transitions(documents, line, learned):
    tagger = seqlab.train(documents, features=Template(f"U:%x[0,0]\n{line}"), keep_rare=True)
    assert tagger.transitions.any() == learned


def test_transition_features_learn_what_token_features_cannot(tmp_path):
    """The second label repeats or flips the first, as the second word says."""
    sentences = [("p", "same", "XX"), ("q", "same", "YY"), ("p", "flip", "XY"), ("q", "flip", "YX")]
    (tmp_path / "d.conll").write_text("".join(f"{a} {y[0]}\n{b} {y[1]}\n\n" for a, b, y in sentences))
    for text, is_right in [("U:%x[0,0]\nB:%x[0,0]", True), ("U:%x[0,0]\nB", False)]:
        tagger = seqlab.train(seqlab.read(tmp_path / "d.conll"), features=Template(text), keep_rare=True)
        found = tagger.tag_tokens([[a, b] for a, b, _ in sentences])
        assert (found == [list(y) for _, _, y in sentences]) == is_right


def test_the_privacy_rule():
    template = Template("# for Dr Vole\nU0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nB2:%x[0,0]")
    notes = [Document(f"saw fever {number}", [Span(4, 9, "SIGN")]) for number in (12345, 23456, 34567)]
    notes.append(Document("Quorvin pyrexia", [Span(8, 15, "SIGN")]))
    rare = keys("U0:Quorvin", "U0:pyrexia", "U1:Quorvin/pyrexia", "U0:12345")

    private = seqlab.train(notes, features=template)
    assert not stored(private) & rare and stored(private, "transition_feature_keys") == keys("B2:fever", "B2:00000")
    assert not any(word in private.to_bytes() for word in (b"Quorvin", b"fever", b"Vole"))
    assert private.tag("saw fever 99999") == [Span(4, 9, "SIGN")]
    assert np.array_equal(*(sentence_scores(private, [[word]])[0][0] for word in ("99999", "00000")))
    assert stored(seqlab.train(notes, features=template, keep_rare=["SIGN"])) & rare == keys("U0:pyrexia")
    assert stored(seqlab.train(notes, features=template, keep_rare=True)) >= rare


def test_training_names_the_line_whose_column_is_missing(documents):
    with pytest.raises(DataError, match=r"chunk.tpl, line 2: there is no column 2; .*rows.conll has only"):
        seqlab.train(documents, features=Template("U:%x[0,0]\nU:%x[0,2]", name="chunk.tpl"))
    with pytest.raises(DataError, match=r"line 3: there is no column 1; .*document 'raw'"):
        seqlab.train([*documents, Document("A dog", id="raw")], features=Template(TEXT))


def test_tagging_never_guesses_a_column(documents):
    tagger = seqlab.train(documents, features=Template(TEXT), keep_rare=True)
    with pytest.raises(DataError, match="column"):
        tagger.tag("The cat sat")
    with pytest.raises(DataError, match="column"):
        tagger.tag_tokens([["The", "cat"]])
    with pytest.raises(DataError, match=r"rows.conll.*column"):
        tagger.annotate([documents[0].replace(tokens=documents[0].tokens._replace(columns=()))])


def test_chunking_has_the_attributes_that_other_tools_count(corpus):
    runs = [[(row, 0)] for row in range(-2, 3)] + [[(row, 0), (row + 1, 0)] for row in (-1, 0)]
    runs += [[(row + at, 1) for at in range(size)] for size in (1, 2, 3) for row in range(-2, 4 - size)]
    lines = (f"U{n:02}:" + "/".join(f"%x[{row},{column}]" for row, column in run) for n, run in enumerate(runs))
    document = seqlab.read(corpus("conll2000/train.txt.xz"))[0]
    table = seqlab._core.features.Table(document.text, *document.tokens[:3], False)
    groups = np.zeros(len(document.tokens.bounds), np.uint32)
    assert Template("\n".join(lines)).core(mask_numbers=False).dataset(table, groups, 1).num_keys == 338_551
