"""No command overwrites what it reads, and an output is whole or absent."""

import os
import shutil

import pytest


@pytest.fixture
def shell(shell, notes, model):
    shutil.copy(notes, shell.folder / "in.jsonl")
    shutil.copy(model, shell.folder / "m.seqlab")
    (shell.folder / "link.jsonl").symlink_to("in.jsonl")
    os.link(shell.folder / "in.jsonl", shell.folder / "twin.jsonl")
    shell.write("brat/a.txt", "No rash")
    shell.write("brat/a.ann", "T1\tproblem 3 7\trash\n")
    return shell


@pytest.mark.parametrize(
    "command",
    [
        "convert in.jsonl -o ./in.jsonl",
        "convert in.jsonl -o link.jsonl",
        "convert in.jsonl -o twin.jsonl",
        "convert brat -o brat/ --to brat",
        "convert brat/a.txt -o brat --to text",
        "convert brat/a.txt -o brat/a.ann --to jsonl",
        "tag -m m.seqlab in.jsonl -o m.seqlab",
        "tag -m m.seqlab brat -o brat/a.txt",
        "train in.jsonl -o in.jsonl",
        "train brat --dev in.jsonl -o in.jsonl",
        "split in.jsonl --train new.jsonl --test in.jsonl",
    ],
)
def test_an_input_is_never_overwritten(shell, command):
    assert "overwrite" in shell.fails(*command.split())


def test_redirections_count_as_inputs_and_outputs(shell):
    with open(shell.folder / "in.jsonl", "r+b") as file:
        assert "overwrite" in shell.fails("convert", "-", "-o", "in.jsonl", stdin=file)
        assert "overwrite" in shell.fails("convert", "in.jsonl", stdout=file)


def test_a_folder_output_may_hold_inputs_that_it_cannot_replace(shell):
    shell.succeeds("tag", "-m", "m.seqlab", "in.jsonl", "-o", ".", "--to", "brat")
    assert (shell.folder / "note-01.ann").exists()


@pytest.mark.parametrize("output", ["no/such/folder/m", "brat", "in.jsonl/m", "-"])
def test_an_unwritable_model_is_found_before_the_data_is_read(shell, output):
    shell.write("broken.jsonl", '{"text": \n')
    message = shell.fails("train", "broken.jsonl", "-o", output)
    assert output in message and "broken" not in message


def test_a_late_error_leaves_the_old_output(shell):
    shell.write("late.jsonl", '{"text": "Fever."}\n' * 500 + '{"text": "Quorvin\n')
    message = shell.fails("tag", "-m", "m.seqlab", "late.jsonl", "-o", "in.jsonl")
    assert "late.jsonl:501" in message and "Quorvin" not in message


@pytest.mark.parametrize(
    "command", ["tag -m en-disease-chemical", "redact --allow-empty", "review -m en-disease-chemical"]
)
@pytest.mark.parametrize("name", ["out.html", "out.xml", "out.zip", "out.spacy"])
def test_an_extension_that_is_not_honoured_is_refused(shell, command, name):
    shell.write("note.txt", "No asthma.")
    assert "jsonl" in shell.fails(*command.split(), "note.txt", "-o", name)


def test_a_name_that_ends_in_txt_gets_text_or_is_refused(shell):
    shell.write("note.txt", "Mail a@example.org now.")
    shell.succeeds("redact", "note.txt", "--allow-empty", "-o", "clean.txt")
    assert (shell.folder / "clean.txt").read_text() == "Mail [EMAIL] now."
    assert "--to" in shell.fails("tag", "-m", "en-disease-chemical", "note.txt", "-o", "spans.txt")
    assert "says xlsx" in shell.fails("convert", "note.txt", "--to", "jsonl", "-o", "a.xlsx")
