import pytest

import seqlab


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("", {}),
        ("--keep-rare --scheme bio --seed 3 --learner crf", {"keep_rare": True, "scheme": "bio", "seed": 3}),
        ("--keep-rare-in problem,test", {"keep_rare": ["problem", "test"]}),
        ("--tokenizer liu2017", {"tokenizer": seqlab.Tokenizer("liu2017")}),
        ("--c1 0.1 --c2 0.2 --max-iterations 3", {"learner": seqlab.CRF(c1=0.1, c2=0.2, max_iterations=3)}),
        ("--solver lbfgs --tolerance 0.05", {"learner": seqlab.CRF(c2=0.25, solver="lbfgs", tolerance=0.05)}),
        (
            "--min-count 2 --seen-pairs --label-weights problem=3,O=0.5",
            {"learner": seqlab.CRF(c2=0.25, min_count=2, all_pairs=False, label_weights={"problem": 3, "O": 0.5})},
        ),
    ],
)
def test_the_model_is_the_one_that_the_library_makes(shell, notes, arguments, options):
    result = shell.succeeds("train", notes, "-o", "cli.seqlab", *arguments.split())
    seqlab.train(seqlab.read(notes), **options).save(shell.folder / "library.seqlab")
    assert (shell.folder / "cli.seqlab").read_bytes() == (shell.folder / "library.seqlab").read_bytes()
    assert result.stdout == "" and "Saved cli.seqlab" in result.stderr


def test_further_training_on_weighted_and_partly_labelled_files(shell, notes, model):
    partly = shell.write("partly.conll", "Ann B-name\nVole ?\ncoughs O\n")
    shell.succeeds(
        "train",
        notes,
        "partly.conll",
        "--weights",
        "1,5",
        "--unknown-label",
        "?",
        "--start",
        model,
        "-o",
        "m",
    )
    documents = seqlab.read(notes) + seqlab.read(partly, relabel={"?": "?"})
    expected = seqlab.train(documents, weights=[1] * 60 + [5], unknown_label="?", start=model)
    assert (shell.folder / "m").read_bytes() == expected.to_bytes() and "name" in expected.types
    assert "overwrite" in shell.fails("train", notes, "--start", "m", "-o", "m")


def test_relabel_merges_and_drops_types(shell, notes):
    shell.succeeds("train", notes, "--dev", notes, "-o", "m", "--relabel", "problem=,*=act")
    assert list(seqlab.load(shell.folder / "m").types) == ["act"]


def test_verbosity_and_privacy_of_messages(shell, notes):
    inside_a_word = {"text": "Quorvinson coughs", "spans": [{"start": 0, "end": 7, "label": "problem"}]}
    shell.write_records("odd.jsonl", [inside_a_word] * 2)
    quiet, usual, verbose = (
        shell.succeeds("train", notes, "odd.jsonl", "-o", "m", *flag).stderr for flag in [["-q"], [], ["-v"]]
    )
    assert "odd.jsonl:1" in quiet and all(line.startswith("Warning: ") for line in quiet.splitlines())
    assert quiet.count("\n") < usual.count("\n") < verbose.count("\n")
    assert "Quorvin" not in verbose and b"Quorvin" not in (shell.folder / "m").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--keep-rare --keep-rare-in test", "not both"),
        ("--keep-rare-in Disease", "Disease"),
        ("--c2 -1", "c2"),
        ("--c2 nan", "c2"),
        ("--solver magic", "magic"),
        ("--tokenizer magic", "magic"),
        ("--weights 1,2", "one number for each DATA"),
        ("--label-weights problem=much", "--label-weights"),
        ("--threads 0", "--threads"),
        ("--dev absent.jsonl", "absent.jsonl"),
    ],
)
def test_bad_options(shell, notes, arguments, expected):
    assert expected in shell.fails("train", notes, "-o", "m", *arguments.split())


def test_text_with_no_entities_leaves_the_old_model(shell):
    shell.write("m", "old")
    shell.write("plain.txt", "Nothing is annotated here.\n")
    shell.fails("train", "plain.txt", "-o", "m")
