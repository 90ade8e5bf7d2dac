import re
from pathlib import Path

import pytest

import seqlab

SENTENCE = "She denies chest pain."
COLOUR = re.compile(r"\x1b\[\d+m")


def test_a_pipe_gets_json_lines(shell, model):
    span = {"start": 11, "end": 21, "label": "problem", "text": "chest pain"}
    assert shell.records("tag", "-m", model, "-", input=SENTENCE) == [
        {"id": "stdin", "text": SENTENCE, "spans": [span]}
    ]


def test_spans_and_confidences_are_the_librarys(shell, model, notes):
    texts = [note.text for note in seqlab.read(notes)]
    expected = [[span.to_dict() for span in spans] for spans in seqlab.load(model).tag_many(texts, confidence=True)]
    records = shell.records("tag", "-m", model, notes, "--confidence", "--threads", "2")
    assert [record["spans"] for record in records] == expected


def test_offsets_point_into_the_file_as_it_is(shell, model):
    text = f"\ufeffHi\r\n😀\r\n{SENTENCE}"
    (shell.folder / "note.txt").write_bytes(text.encode("utf-16-le"))
    assert "--encoding" in shell.fails("tag", "-m", model, "note.txt")
    [record] = shell.records("tag", "-m", model, "note.txt", "--encoding", "utf-16-le")
    assert record["text"] == text
    assert "chest pain" in [text[span["start"] : span["end"]] for span in record["spans"]]


@pytest.mark.parametrize(
    ("arguments", "file", "expected"),
    [
        ("-o out", "out", '"label": "problem"'),
        ("-o out.conll", "out.conll", "pain\tI-problem"),
        ("-o out --to conll --scheme bioes", "out", "pain\tE-problem"),
        ("-o out --to brat", "out/note.ann", "T1\tproblem 11 21\tchest pain"),
    ],
)
def test_output_formats(shell, model, arguments, file, expected):
    shell.write("note.txt", SENTENCE)
    assert shell.succeeds("tag", "-m", model, "note.txt", *arguments.split()).stdout == ""
    assert expected in (shell.folder / file).read_text()


def test_a_folder_needs_a_format(shell, model):
    assert "--to" in shell.fails("tag", "-m", model, "-", "-o", "out/", input=SENTENCE)


def test_a_terminal_gets_colours_unless_they_are_refused(shell, model):
    shell.write("note.txt", SENTENCE + "\r\n")
    coloured = shell.screen("tag", "-m", model, "note.txt")
    plain = shell.screen("tag", "-m", model, "note.txt", env={"NO_COLOR": "1"})
    assert plain == "note\nShe denies [chest pain | problem].\n"
    assert coloured != plain and COLOUR.sub("", coloured) == plain


@pytest.mark.parametrize("arguments", [[], ["--to", "text"], ["--to", "jsonl"], ["--to", "pubtator"]])
def test_text_stays_text_on_a_terminal(shell, model, arguments):
    shell.write_records("odd.jsonl", [{"id": "a\x1b[2Jb", "text": "é \x1b]0;title\x07 \x9b2J \u202e x\x08"}])
    shown = COLOUR.sub("", shell.screen("tag", "-m", model, "odd.jsonl", *arguments))
    assert "é" in shown and "title" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e\x08")


def test_labels_stay_text_on_a_terminal(shell, notes):
    seqlab.train(seqlab.read(notes, relabel={"problem": "p\x1b[2J"})).save(shell.folder / "m")
    shell.write("note.txt", SENTENCE)
    assert r"| p\x1b[2J]" in shell.screen("tag", "-m", "m", "note.txt")


def test_one_sentence_imports_nothing_heavy(shell, model):
    imports = shell.succeeds("tag", "-m", model, "-", input=SENTENCE, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "numpy" in imports and not re.search(r"tqdm|scipy|seqlab\.learners", imports)


def test_a_damaged_model_gets_one_message(shell, model):
    (shell.folder / "cut.seqlab").write_bytes(Path(model).read_bytes()[:100])
    assert "cut.seqlab" in shell.fails("tag", "-m", "cut.seqlab", "-", input=SENTENCE)


def test_plain_labels_stay_plain_on_raw_text(shell):
    shell.write("train.conll", "She PRON\nsleeps VERB\n\n" * 9)
    shell.succeeds("train", "train.conll", "--keep-rare", "-o", "pos")
    assert (
        "She\tPRON\nsleeps\tVERB\n"
        in shell.succeeds("tag", "-m", "pos", "-", "--to", "conll", input="She sleeps").stdout
    )


def test_an_instruction_set_that_cannot_run(shell, model):
    assert "SEQLAB_ISA" in shell.fails("tag", "-m", model, "-", input="a", env={"SEQLAB_ISA": "other"})
