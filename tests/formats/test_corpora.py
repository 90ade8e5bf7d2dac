"""The counts are those that the corpora's makers publish, or else those of their files' lines."""

import lzma

import pytest

from seqlab import evaluate, read, write


@pytest.mark.parametrize(
    ("name", "inside", "num_documents", "num_spans", "num_tokens"),
    [
        ("conll2000/test.txt.xz", "", 1, 23_852, 47_377),
        ("ncbi-disease/bio.tar.xz", "bio/train.tsv", 1, 5_145, 136_086),
        ("ncbi-disease/pubtator.tar.xz", "", 793, 6_892, 0),
        ("bc5cdr/CDR_TrainingSet.PubTator.txt.xz", "", 500, 9_385, 0),
        ("meddocan/dev.tar.xz", "dev/brat", 250, 5_801, 0),
        ("maccrobat/maccrobat.tar.xz", "", 200, 25_189, 0),
        ("mtsamples-ner/notes.tar.xz", "", 163, 2_339 + 1, 27_704),  # and one stray I
        ("ud-ewt/en_ewt-ud-dev.conllu.xz", "", 318, 25_147, 25_147),
        ("uner-ewt/en_ewt-ud-dev.iob2.xz", "", 318, 966, 25_149),
        ("uner-ewt/en_ewt-ud-train.2022-12-02.iob2.xz", "", 540, 8_433, 204_579),
        ("nlm-gene/NLMgene_Train.PubTator.xz", "", 450, 13_797, 0),
        ("chia/chia.tar.xz", "", 2_000, 44_616, 0),
    ],
)
def test_counts(corpus, name, inside, num_documents, num_spans, num_tokens):
    documents = read(corpus(name) / inside)
    assert len(documents) == num_documents
    assert sum(len(document.spans) for document in documents) == num_spans
    assert sum(len(document.tokens.bounds) for document in documents if document.tokens) == num_tokens


def test_brat_keeps_every_line_of_maccrobat(corpus, tmp_path):
    documents = read(corpus("maccrobat/maccrobat.tar.xz") / "maccrobat")
    write(documents, tmp_path, format="brat")
    assert read(tmp_path) == documents


def test_conllu_comes_back_byte_for_byte(corpus, tmp_path):
    path = corpus("ud-ewt/en_ewt-ud-dev.conllu.xz")
    write(read(path), tmp_path / "a.conllu")
    assert (tmp_path / "a.conllu").read_bytes() == lzma.decompress(path.read_bytes())


def test_columns_lose_no_span_of_meddocan(corpus, tmp_path):
    write(read(corpus("meddocan/dev.tar.xz") / "dev/brat"), tmp_path / "a.conll")
    assert sum(len(document.spans) for document in read(tmp_path / "a.conll")) == 5_801


def test_a_repeated_id_is_scored(corpus):
    documents = read(corpus("ncbi-disease/pubtator.tar.xz") / "pubtator/NCBItrainset_corpus.txt")
    assert evaluate(documents, documents[::-1]).correct == 5_145
