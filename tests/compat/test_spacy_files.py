import pytest
import spacy
from spacy.tokens import DocBin

from seqlab import DataError, Span, read


def test_spacys_binary_files(tmp_path):
    docs = list(spacy.blank("en").pipe(["😀 No  rash", "All well", "Ada saw Bo", "Nobody looked", "A group"]))
    docs[0].ents, docs[1].ents = [docs[0].char_span(6, 10, "P")], []
    docs[2].set_ents([docs[2].char_span(0, 3, "P")], default="missing")
    docs[4].spans["sc"] = [docs[4].char_span(2, 7, "G")]
    DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    assert [(d.text, d.spans, d.partly_labelled) for d in read(tmp_path)] == [
        ("😀 No  rash", [Span(6, 10, "P")], False),
        ("All well", [], False),
        ("Ada saw Bo", [Span(0, 3, "P")], True),
        ("Nobody looked", [], True),
        ("A group", [Span(2, 7, "G")], False),
    ]
    (tmp_path / "a.spacy").write_bytes((tmp_path / "a.spacy").read_bytes()[:-9])
    with pytest.raises(DataError, match="damaged"):
        read(tmp_path)
