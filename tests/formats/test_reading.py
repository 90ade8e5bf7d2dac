import gzip
import io
import lzma
import sys

import pytest

from seqlab import DataError, iter_read, read
from seqlab.formats import FORMATS, input_files

TAGGED = "".join(f"word{n} {'NOUN' if n % 2 else 'VERB'}\n" for n in range(60))


@pytest.mark.parametrize(
    "content",
    [
        "No history of asthma.\nBlood group O\n",
        "Blood group O",
        "Order an X-ray and a B-scan\n",
        "Na 140\nK 4.1\nCl 101\nCr 1.0\nMg 2.0\n",
        "aspirin\nheparin\nwarfarin\ninsulin\nmorphine\n",
        "Ann has asthma today.\nBob has fever again.\n" * 5,
        "{draft} 101|t|x\n",
        "Influenza-B negative\nHepatitis-B positive",
        "Troponin-I 0.02\nApo-B 90",
        "Vaccine Hep-B\nCulture Strep-B",
        "S pain\nO fine",
        "B-cell lymphoma\nB-symptoms present",
    ],
)
def test_prose_is_text(saved, content):
    (document,) = read(saved("a.txt", content))
    assert document.text == content and document.tokens is None


@pytest.mark.parametrize("content", [TAGGED, "a O\nb O\n", "a B-X\nb I-X\n"])
def test_columns_are_columns(saved, content):
    assert read(saved("a.txt", content))[0].tokens.labels == content.split()[1::2]


@pytest.mark.parametrize(
    "content", [TAGGED.lower(), "the DT\ndog NN\n", "Dx COPD\nHx CHF\n", "It\nhurts\n.\n\nA\nlot\n.\n"]
)
def test_a_file_that_may_be_either_is_asked_about(saved, content):
    with pytest.raises(DataError, match=r"a\.txt: .*conll or text"):
        read(saved("a.txt", content))
    assert read(saved("a.txt", content), format="text")[0].text == content


def test_a_folder(saved, tmp_path, caplog):
    for name in ("b.TXT", "sub/b.txt", "c.17", "c.18", ".hidden", "README.txt", "scan.png"):
        saved(name, "Seen today.")
    saved("empty.txt", "")
    saved("unsure.txt", "Dx COPD\nHx CHF\n")
    assert [document.id for document in read(tmp_path)] == ["b", "c.17", "c.18", "empty", "sub/b", "unsure"]
    assert "unread for their names: 2 (README.txt, scan.png)" in caplog.text


def test_a_folder_of_mixed_formats_or_of_nothing_is_refused(saved, tmp_path):
    with pytest.raises(DataError, match="holds no files"):
        read(tmp_path)
    saved("a.txt", TAGGED)
    saved("b.txt", "Seen today.")
    with pytest.raises(DataError, match=r"mixes formats: conll \(.*a\.txt\), text \(.*b\.txt\)"):
        read(tmp_path)


def test_input_files_include_the_other_half_of_a_pair(saved, tmp_path):
    text, annotations = saved("d/a.txt", "a"), saved("d/a.ann", "")
    assert set(input_files([text, "-"])) == set(input_files(tmp_path)) == {str(text), str(annotations)}


@pytest.mark.parametrize(("name", "pack"), [("a.txt.gz", gzip.compress), ("a.txt.XZ", lzma.compress)])
def test_compressed_files(saved, name, pack):
    data = pack(TAGGED.encode())
    assert read(saved(name, data)) == read(saved("a.txt", TAGGED))
    for damaged in (data[:-20], TAGGED):
        with pytest.raises(DataError, match="damaged"):
            read(saved(name, damaged))


def test_standard_input_is_detected_and_read_whole(monkeypatch):
    content = b'{"text": "one"}\n' * 9000
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert [document.text for document in read("-")] == ["one"] * 9000


def test_documents_come_before_the_rest_is_read(saved):
    documents = iter_read(saved("a.jsonl", '{"text": "one"}\nbroken\n'))
    assert next(documents).text == "one"
    with pytest.raises(DataError):
        next(documents)


@pytest.mark.parametrize("name", ["a.txt", "a.conll", "a.jsonl"])
def test_a_file_in_another_encoding(saved, name):
    with pytest.raises(DataError, match=f"{name}:70001: this is not utf-8") as error:
        read(saved(name, b"\n" * 70_000 + b"Quorv\xedn O"))
    assert error.value.__context__ is None


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(saved, encoding):
    assert read(saved("a.txt", "é B-X\nb O\n".encode(encoding)), encoding=encoding)[0].spans[0].text == "é"


@pytest.mark.parametrize("format", [format for format in FORMATS if format not in ("parquet", "xlsx", "docbin")])
@pytest.mark.parametrize("content", ["", "\ufeff\r\n \n"])
def test_empty_files(saved, format, content):
    texts = [document.text for document in read(saved("a.txt", content), format=format)]
    assert texts == ([content] if format in ("text", "brat", "i2b2-2010") else [])


@pytest.mark.parametrize("template", ["%s", '{"text": "%s"}', "1|t|%s", "-DOCSTART-\n%s O"])
def test_a_line_of_ten_megabytes(saved, template):
    line = "x" * 10_000_000
    assert read(saved("a.txt", template % line))[0].text == line


@pytest.mark.parametrize("option", [{"format": "xml"}, {"encoding": "hex"}, {"relabel": {"X": ""}}])
def test_wrong_options(saved, option):
    with pytest.raises(DataError):
        iter_read(saved("a.txt", "a"), **option)


def test_relabel_merges_and_drops_without_joining_neighbours(saved, caplog):
    path = saved("a.conll", "a I-X\nb I-Y\nc I-Z\nd I-W\n")
    (document,) = read(path, relabel={"Z": None, "W": "W", "Typo": "X", "*": "T"})
    assert document.tokens.labels == ["B-T", "B-T", "O", "B-W"]
    assert "do not have: 'Typo'" in caplog.text


def test_notes_are_not_taken_for_columns(saved):
    with pytest.raises(DataError, match="columns or plain text"):
        read(saved("note.txt", "Takes vitamin D\nBlood type O\nHas hepatitis B\n"))
    with pytest.raises(DataError, match="sentences, not labels"):
        read(saved("notes.tsv", "n1\tShe has chest pain\nn2\tHe has a rash and fever\n"), format="conll")


def test_a_small_file_is_opened_once(saved, monkeypatch):
    paths, opened, real = [saved(f"notes/{n}.txt", "She has no pain today.") for n in range(3)], [], open
    folder = paths[0].parent
    monkeypatch.setattr("builtins.open", lambda path, *rest, **more: opened.append(path) or real(path, *rest, **more))
    assert len(read(folder)) == 3 and sum(str(folder) in str(path) for path in opened) == 3


def test_files_past_what_is_kept_in_memory_are_read_again(saved, monkeypatch):
    monkeypatch.setattr("seqlab.formats.discovery._MOST_KEPT_BYTES", 10)
    paths = [saved(f"notes/{n}.txt", f"No pain {n}.") for n in range(3)]
    documents = iter_read(paths[0].parent)
    paths[2].write_text("Another note.")
    assert [next(documents).text for _ in range(2)] == ["No pain 0.", "No pain 1."]
    with pytest.raises(DataError, match=r"2\.txt: the file changed while it was being read"):
        next(documents)


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("extensions", [(".TXT", ".ANN"), (".txt", ".Ann"), (".Txt", ".ann")])
def test_files_named_one_by_one_find_their_annotations(saved, count, extensions):
    texts = [saved(f"{n}{extensions[0]}", "No rash") for n in range(count)]
    for n in range(count):
        saved(f"{n}{extensions[1]}", "T1\tP 3 7\trash\n")
    assert [[span.text for span in document.spans] for document in read(texts)] == [["rash"]] * count


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"%PDF-1.7\n", b"\xd0\xcf\x11\xe0"])
def test_a_binary_file_is_no_note_in_any_encoding(saved, start):
    with pytest.raises(DataError, match=r"no text.*--format"):
        read(saved("a.doc", start + b"She has asthma."), encoding="latin-1")


def test_types_get_their_commonest_spelling(saved, caplog):
    labels = ["disease", "Disease", "Disease ", "Disease"]
    path = saved(
        "a.jsonl", "".join(f'{{"id": {n}, "text": "a", "spans": [[0, 1, "{x}"]]}}\n' for n, x in enumerate(labels))
    )
    assert {document.spans[0].label for document in read(path)} == {"Disease"}
    assert "'disease' as 'Disease'" in caplog.text
    assert read(path, relabel={"disease": "disease"})[0].spans[0].label == "disease"
    assert read(saved("a.conll", "a B-per\nb B-PER\nc I-PER\n"))[0].labels == ["B-PER", "B-PER", "I-PER"]
    assert read(saved("b.conll", "a n\nb N\nc N\n"))[0].labels == ["n", "N", "N"]
