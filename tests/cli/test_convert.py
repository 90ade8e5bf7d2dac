import seqlab


def test_a_round_trip_through_brat(shell, notes):
    shell.succeeds("convert", notes, "-o", "brat", "--to", "brat")
    shell.succeeds("convert", "brat", "-o", "back.jsonl.gz")
    before, after = seqlab.read(notes), seqlab.read(shell.folder / "back.jsonl.gz")
    assert [(d.id, d.text, d.spans) for d in after] == [(d.id, d.text, d.spans) for d in before]


def test_columns_through_a_pipe(shell):
    options = [
        "--format",
        "conll",
        "--to",
        "conll",
        "--scheme",
        "bioes",
        "--relabel",
        "A=X",
        "--relabel",
        "B=",
    ]
    result = shell.succeeds("convert", "-", *options, input="a B-A\nb I-A\nc B-B\nd B-C\n")
    assert result.stdout == "a\tB-X\nb\tE-X\nc\tO\nd\tS-C\n\n"


def test_losses_are_warned_of(shell, notes):
    assert shell.succeeds("convert", notes, "--to", "text", "-q").stderr.startswith("Warning: ")


def test_a_group_key_in_capitals_is_the_group(shell):
    path = shell.folder / "notes.jsonl"
    path.write_text('{"text": "a", "Group": "p1"}\n{"text": "b", "GROUP": 2}\n')
    shell.succeeds("convert", path, "-o", "copy.jsonl")
    assert [document.group for document in seqlab.read(path)] == ["p1", "2"]
    assert '"group": "p1"' in (shell.folder / "copy.jsonl").read_text()
