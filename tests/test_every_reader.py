"""Every reader, crossed with every way in which people's tools save a file."""

import os
import re
import sys
from pathlib import Path

import click
import pytest

import seqlab
from sample_files import CORPORA, SAMPLES, command
from seqlab.words import Vectors

TITLE = "Ward 4 export"
CHANGES = {
    "clean": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blanks for tabs": lambda text: text.replace("\t", " "),
    "runs of blanks for tabs": lambda text: text.replace("\t", "   "),
    "tabs for blanks": lambda text: re.sub(r'(?m)("[^"\n]*"|CDATA.*)| ', lambda found: found[1] or "\t", text),
    "blanks after commas": lambda text: text.replace(",", ", ") if text.count(",") > 2 and "{" not in text else text,
    "trailing blanks": lambda text: text.replace("\n", "  \n"),
    "trailing tab": lambda text: text.replace("\n", "\t\n"),
    "blank rows above": lambda text: "\n \n" + text,
    "blank rows between": lambda text: text.replace("\n", "\n\n"),
    "blank rows below": lambda text: text + "\n \n\n",
    "no last newline": lambda text: text.rstrip("\n"),
    "title": lambda text: f"{TITLE}\n{text}",
    "title and a blank row": lambda text: f"{TITLE}\n\n{text}",
    "capitals in the extension": None,
}

TITLES = ["title", "title and a blank row"]
BLANKS = ["blanks for tabs", "runs of blanks for tabs"]
ROWS_ADDED = ["blank rows above", "blank rows between", *TITLES]
JSON = ["jsonl", "jsonl in a job", "doccano", "prodigy", "label-studio", "spacy", "huggingface", "dataset_info.json"]
BRAT = ["brat .ann", "brat folder"]

REFUSED = [
    (JSON, TITLES, ":1: invalid JSON at character 1"),
    (["i2b2-2012", "i2b2-2014", "meddocan"], TITLES, ":1: this is not well-formed XML"),
    (["conllu"], TITLES, ":1: a CoNLL-U line is a # comment, or 10"),
    (["pubtator"], BLANKS, ":3: .* a mention with tabs between its fields"),
    (["tsv"], BLANKS, ":1: there is no column 'text'; the columns are id +text"),
    (BRAT, TITLES, r"a\.ann:1: this is no brat annotation"),
    (["brat .txt"], [*ROWS_ADDED, "trailing blanks", "trailing tab"], "3 of the 3 spans do not match the text quoted"),
    (["i2b2 .con", "i2b2 .ast"], TITLES, ":1: this is no concept"),
    (["i2b2 .txt"], ROWS_ADDED, ":1: the text has no tokens at 2:1"),
    (["terms .tsv"], BLANKS, "blanks part the header's columns"),
    (["terms .tsv"], ["tabs for blanks"], ":2: the row has more cells than the header's 2"),
    (["MRCONSO", "MRSTY"], TITLES, ":1: a row must be a concept"),
    (["word2vec", "GloVe"], TITLES, ":1: .* remove any title"),
    (["template"], TITLES, "1: a line must start with U or B"),
    (["crf_learn data"], TITLES, "it has 2 columns, but the first token has 3"),
    (["CRF++ text model"], ["tabs for blanks"], "line 1: expected 'version:'"),
    (["CRF++ text model"], ["blank rows between"], "line 2: expected 'cost-factor:'"),
    (["CRF++ text model"], ["no last newline"], "the last line has no end"),
    (["CRF++ text model"], ["blank rows above", *TITLES], "this is not a seqlab model"),
    (["svm_hmm_learn data", "svm_hmm_classify data"], TITLES, ":1: a line must begin with its label"),
    (["SVM^hmm model"], ["blank rows between"], ":2: the line is blank"),
    (["SVM^hmm model"], ["tabs for blanks", "blank rows above", *TITLES], ":1: .* begins with 'SVM-HMM Version"),
]
"""Every other pair must give the clean file's value, but for the next."""

CONTENT = [
    (["text"], TITLES, [([*TITLE.split(), "No", "rash", "today.", "Well"], [])]),
    (["plain text"], TITLES, ["4", "export", "no", "pain", "rash", "today", "ward"]),
    (["plain text by blanks"], TITLES, ["4", "Ward", "export", "no", "pain", "rash", "today"]),
    (["terms"], TITLES, [(TITLE, ""), *SAMPLES["terms"].value]),
    (["key"], TITLES, f"{TITLE}\n".encode() + SAMPLES["key"].value),
    (["crf_test data"], ["blank rows between"], "No\tDT\tO\n\nrash\tNN\tP\n\n"),
    (["crf_test data"], ["title"], "Ward\t4\texport\tO\n" + SAMPLES["crf_test data"].value),
    (["crf_test data"], ["title and a blank row"], "Ward\t4\texport\tO\n\n" + SAMPLES["crf_test data"].value),
]
"""Where the format has no way to tell the change from content."""


def outcome(reader, change):
    rules = [(readers, changes, re.compile(message)) for readers, changes, message in REFUSED] + CONTENT
    found = (what for readers, changes, what in rules if reader in readers and change in changes)
    return next(found, SAMPLES[reader].value)


def cases(samples):
    return [
        (reader, change)
        for reader, sample in samples.items()
        for change, edit in CHANGES.items()
        if edit is None
        or change == "clean"
        or (isinstance(sample.content, str) and edit(sample.content) != sample.content)
    ]


def changed(sample, change):
    edit = CHANGES[change]
    return sample.content if isinstance(sample.content, bytes) else (edit or str)(sample.content).encode()


def check(read, expected):
    if isinstance(expected, re.Pattern):
        with pytest.raises((seqlab.SeqlabError, click.ClickException), match=expected) as error:
            read()
        assert "rash" not in str(error.value) and TITLE not in str(error.value)
    else:
        assert read() == expected


@pytest.mark.parametrize(("reader", "change"), cases(SAMPLES))
def test_a_file(tmp_path, monkeypatch, reader, change):
    monkeypatch.chdir(tmp_path)
    sample = SAMPLES[reader]
    path = Path(sample.name)
    path = path.with_suffix(path.suffix.upper()) if CHANGES[change] is None else path
    path.write_bytes(changed(sample, change))
    for name, content in sample.beside:
        Path(name).write_text(content)
    check(lambda: sample.read(Path(sample.beside[0][0]) if sample.beside else path), outcome(reader, change))


# With no name to say that it is one, a table that has lost its tabs is prose.
PIPED = [(one, change) for one, change in cases(CORPORA) if CHANGES[change] and not (one == "tsv" and change in BLANKS)]


@pytest.mark.parametrize(("reader", "change"), PIPED)
def test_standard_input(tmp_path, monkeypatch, reader, change):
    monkeypatch.chdir(tmp_path)
    reading, writing = os.pipe()
    with open(writing, "wb") as stream:
        stream.write(changed(SAMPLES[reader], change))
    with open(reading) as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        check(lambda: SAMPLES[reader].read("-"), outcome(reader, change))


@pytest.mark.parametrize(
    ("name", "format"),
    [(f"out.{extension}", None) for extension in ("jsonl", "jsonl.gz", "conll", "conllu", "pubtator", "csv", "parquet")]
    + [("out.tsv.xz", None), ("out.txt", "text"), ("out.xml", "meddocan")],
)
def test_capitals_in_an_outputs_name(tmp_path, monkeypatch, name, format):
    monkeypatch.chdir(tmp_path)
    Path("in.conll").write_text(SAMPLES["conll"].content)
    for folder, cased in (("lower", name), ("upper", name.upper())):
        os.mkdir(folder)
        command("convert", "in.conll", "-o", f"{folder}/{cased}", *(["--to", format] if format else []))
        assert seqlab.read(f"{folder}/{cased}")[0].text.split() == ["No", "rash", "Well"]
    assert Path("upper", name.upper()).read_bytes() == Path("lower", name).read_bytes()


def test_capitals_in_the_names_of_vectors_and_models(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Vectors(["knee", "rash"], [[0.5, -1], [2, 0.25]]).save("A.BIN")
    assert Path("A.BIN").read_bytes() == SAMPLES["word2vec .bin"].content
    Path("in.conll").write_text(SAMPLES["conll"].content)
    for name in ("A.SEQLAB", "B.SEQLAB"):
        seqlab.train(seqlab.read("in.conll"), keep_rare=True).save(name)
    command("compare", "in.conll", "A.SEQLAB", "B.SEQLAB")
    assert "A.SEQLAB" in capfd.readouterr().out
    command("eval", "in.conll", "A.SEQLAB")
    assert "overall" in capfd.readouterr().out


@pytest.mark.parametrize(
    "content",
    [
        "Ward 4\nCall, text, or write\nNo pain, rash, or fever\n",
        "Plan\n[x] Call her\n",
        "Call, text, or write\nNo pain, rash, or fever\n",
        "Prefers call, text, email\nHas pain, rash, fever\n",
        "Contact by phone; text\nShe has asthma; stable\n",
        "Visit\nChecked: photo ID, text, DOB\nShe is well, calm, alert\n",
    ],
)
def test_prose_that_looks_like_a_header_stays_prose(tmp_path, content):
    (tmp_path / "a.txt").write_text(content)
    assert [note.text for note in seqlab.read(tmp_path / "a.txt")] == [content]


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        ("thesaurus", '"knee"\t"hip"\n"hip"\t"knee"\n'),
        ("thesaurus", '"knee"\t"hip"\t""\t""\n"hip"\t"knee"\t""\t""\n'),
        ("clusters", '"0"\t"knee"\t"3"\n"1"\t"rash"\t"2"\n'),
        ("clusters", '"path"\t"word"\t"count"\n"0"\t"knee"\t3\n"1"\t"rash"\t2\n'),
        ("GloVe", '"knee" 0.5 -1\n"rash" 2 0.25\n'),
        ("terms .tsv", '"term"\t"type"\n"knee pain"\t"Problem"\n"aspirin"\t"Drug"\n'),
    ],
)
def test_quotes_around_every_word(tmp_path, reader, content):
    sample = SAMPLES[reader]
    (tmp_path / sample.name).write_text(content)
    assert sample.read(tmp_path / sample.name) == sample.value


def test_quotes_around_some_words_are_theirs(tmp_path):
    (tmp_path / "a").write_text('"good"\t"bad"\ngood\tbad\n')
    assert SAMPLES["thesaurus"].read(tmp_path / "a")['"good"'] == ['"bad"']


@pytest.mark.parametrize("header", ["mrn, text", "id, text", "Seen By,text", '"Seen By", "text"'])
def test_a_table_that_is_not_named_as_one(tmp_path, header):
    (tmp_path / "a.txt").write_text(f"{header}\n1,{' ' * (', ' in header)}No rash today\n")
    assert [note.text for note in seqlab.read(tmp_path / "a.txt")] == ["No rash today"]


def test_a_lone_column_of_notes_is_not_taken_for_tokens(tmp_path):
    (tmp_path / "a.csv").write_text("note\nShe has asthma\nHe is well\n")
    with pytest.raises(seqlab.DataError, match="no column 'text'; the columns are note"):
        seqlab.read(tmp_path / "a.csv")
