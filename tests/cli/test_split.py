import pytest

import seqlab


def test_groups_stay_together_and_the_seed_decides(shell):
    shell.write_records("all.jsonl", [{"text": f"note {n}", "group": f"p{n % 10}"} for n in range(40)])
    tested = []
    for seed in "001":
        shell.succeeds(*f"split all.jsonl --train a.jsonl --test b.jsonl --test-share 0.3 --seed {seed}".split())
        train, test = (seqlab.read(shell.folder / name) for name in ["a.jsonl", "b.jsonl"])
        assert (len(train), len(test)) == (28, 12)
        assert not {d.group for d in train} & {d.group for d in test}
        tested.append(test)
    assert tested[0] == tested[1] != tested[2]


def test_outputs_take_the_inputs_format_unless_named_otherwise(shell, notes):
    seqlab.write(seqlab.read(notes), shell.folder / "brat", format="brat")
    shell.succeeds("split", "brat", "--train", "train", "--test", "test.jsonl")
    assert len(list((shell.folder / "train").glob("*.ann"))) == 48
    assert len(seqlab.read(shell.folder / "test.jsonl")) == 12


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--train a.jsonl --test ./a.jsonl", "apart"),
        ("--train a.jsonl --test absent/b.jsonl", "absent/b.jsonl"),
        ("--train a.jsonl --test b.jsonl --test-share 1", "--test-share"),
        ("--train a --test b.txt --to brat", "b.txt"),
    ],
)
def test_a_mistake_writes_neither_part(shell, notes, arguments, expected):
    assert expected in shell.fails("split", notes, *arguments.split())
