"""The commands for plain text, the options of `train` that use their files, and `inspect`."""

import json

import pytest

import seqlab
from model_parts import settings_of


def test_files_from_the_commands_give_the_librarys_model(shell, notes, model):
    shell.succeeds("brown", notes, "-o", "paths", "--clusters", "20", "--min-count", "3")
    shell.succeeds("thesaurus", notes, "-o", "thesaurus.gz", "--window", "1", "--seed", "2")
    shell.succeeds("vectors", notes, "-o", "vectors.bin", "--dimension", "8", "--threads", "1")
    shell.write("terms.csv", "id,english\n1,chest pain\n")
    files = [
        "--clusters",
        "paths",
        "--thesaurus",
        "thesaurus.gz",
        "--vectors",
        "vectors.bin",
        "--terms",
        "terms.csv:english",
    ]
    result = shell.succeeds(
        "train", notes, "-o", "model", *files, "--labels-from", model, "--no-context", "--combine", "term model1"
    )
    documents = seqlab.read(notes)
    features = seqlab.Features(
        clusters=seqlab.words.brown(documents, clusters=20, min_count=3),
        thesaurus=seqlab.words.thesaurus(documents, window=1, seed=2),
        vectors=seqlab.words.vectors(documents, dimension=8),
        terms=[seqlab.words.Terms(["chest pain"])],
        taggers=[model],
        context=False,
        combinations=["term model1"],
    )
    ours, theirs = seqlab.load(shell.folder / "model"), seqlab.train(documents, features=features)
    assert settings_of(ours.model.layer.scorer.features) == settings_of(theirs.model.layer.scorer.features)
    assert seqlab.evaluate(theirs.annotate(documents), ours.annotate(documents)).f1 > 0.97
    assert "Warning" not in result.stderr


def test_brown_takes_its_input_as_wcluster_does(shell):
    result = shell.succeeds(
        "brown", "-", "-o", "-", "--whitespace", "--min-count", "1", "--clusters", "2", input="b A\nb c, b A"
    )
    assert result.stdout == "0\tb\t3\n1\tA\t2\n1\tc,\t1\n"


@pytest.mark.parametrize("command", ["brown", "thesaurus", "vectors"])
def test_no_words_and_no_overwriting(shell, command):
    shell.write("text.txt", "\n")
    assert "no words" in shell.fails(command, "text.txt", "-o", "out")
    assert "overwrite" in shell.fails(command, "text.txt", "-o", "text.txt")


def test_train_overwrites_no_plain_text_or_term_list(shell, notes):
    shell.write("text.txt", "words")
    for option in ("--unlabelled", "--terms", "--clusters"):
        assert "overwrite" in shell.fails("train", notes, option, "text.txt", "-o", "text.txt")


def test_inspect_shows_a_preset(shell, notes):
    shell.succeeds("train", notes, "--unlabelled", notes, "--preset", "tang2013", "-o", "model")
    shown = shell.succeeds("inspect", "model").stdout
    assert all(
        part in shown for part in ["learner=ssvm", "B-problem", "clusters, thesaurus", " MB", "B-problem -> E-problem"]
    )
    found, tagger = json.loads(shell.succeeds("inspect", "model", "--json").stdout), seqlab.load(shell.folder / "model")
    assert found["transitions"][0] == ["O", "O", tagger.transitions[0, 0]] and found["labels"] == list(tagger.labels)


def test_inspect_shows_an_estimator_and_keeps_its_labels_text(shell):
    seqlab.CRF().fit([[["a"], ["b"]]], [["\x1b[31m", "B"]]).save(shell.folder / "model")
    shown = shell.succeeds("inspect", "model").stdout
    assert "estimator" in shown and "\\x1b[31m -> B" in shown


def test_the_model_that_comes_with_seqlab(shell):
    [record] = shell.records("tag", "-m", "en-disease-chemical", "-", input="No history of asthma.")
    assert record["spans"] == [{"start": 14, "end": 20, "label": "Disease", "text": "asthma"}]


@pytest.mark.parametrize("lines", [2, 9000])
def test_piped_text_is_read_whole(shell, lines):
    flags = ["--keep-rare", "--min-count", "1", "--clusters", "2", "-o", "-"]
    paths = shell.succeeds("brown", "-", *flags, input="She has a cough today.\n" * lines).stdout
    assert {line.split()[-1] for line in paths.splitlines()} == {str(lines)}


def test_train_overwrites_neither_file_of_umls(shell, notes):
    for name in ("MRCONSO.RRF", "MRSTY.RRF"):
        shell.write(name, "")
    assert "overwrite" in shell.fails("train", notes, "--terms", "MRCONSO.RRF", "-o", "MRSTY.RRF")


def test_each_kind_of_file_has_its_own_encoding(shell):
    files = {
        "a.conll": "café O\nMénière B-X\n",
        "terms": "Ménière\n",
        "plain": "un café noir. " * 3,
        "paths": "0 café 1\n",
    }
    for name, text in files.items():
        (shell.folder / name).write_bytes(text.encode("cp1252"))
    train = ["train", "a.conll", "-o", "model", "--keep-rare", "--encoding", "cp1252", "--no-context"]
    train += ["--terms", "terms", "--unlabelled", "plain", "--clusters", "paths"]
    flags = {"paths": "--words-encoding", "terms": "--terms-encoding", "plain": "--unlabelled-encoding"}
    for name, flag in flags.items():
        message = shell.fails(*train, *(f"{other}=cp1252" for other in flags.values() if other != flag))
        assert f"{name}:1: this is not utf-8 text" in message and flag in message
    shell.succeeds(*train, *(f"{flag}=cp1252" for flag in flags.values()))
    named = (shell.folder / "model").read_bytes()
    for name in flags:
        (shell.folder / name).write_bytes(files[name].encode())
    shell.succeeds(*train)
    assert (shell.folder / "model").read_bytes() == named
    assert "--predicted-encoding" in shell.fails("eval", "a.conll", "a.conll", "--encoding", "cp1252")
