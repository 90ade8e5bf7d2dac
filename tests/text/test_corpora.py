import numpy as np
import pytest

import seqlab
from seqlab import Tokenizer


def count_lost_spans(documents):
    """How many spans are off the token edges, and how many a sentence break cuts."""
    off_edges = cut = 0
    for document in documents:
        split = Tokenizer().split(document.text)
        starts, ends = map(set, split.bounds.T.tolist())
        breaks = split.bounds[split.sentence_ends[:-1], 0].tolist()
        off_edges += sum(span.start not in starts or span.end not in ends for span in document.spans)
        cut += sum(any(span.start < at < span.end for at in breaks) for span in document.spans)
    return off_edges, cut


def test_gold_spans_fit_tokens_and_sentences(corpus):
    assert count_lost_spans(seqlab.read(corpus("bc5cdr/CDR_DevelopmentSet.PubTator.txt.xz"))) == (0, 0)
    notes = seqlab.read(corpus("meddocan/dev.tar.xz") / "dev/brat")
    assert sum(count_lost_spans(notes)) < 0.003 * sum(len(note.spans) for note in notes)


@pytest.mark.parametrize(
    ("name", "least_kept"), [("conll2000/train.txt.xz", 0.99), ("ud-ewt/en_ewt-ud-dev.conllu.xz", 0.97)]
)
def test_a_matching_tokenizer_gives_back_a_corpus_s_tokens(corpus, name, least_kept):
    documents = seqlab.read(corpus(name))
    tokenizer = Tokenizer.matching(documents)
    kept = [
        np.isin(document.tokens.bounds.view(np.uint64), tokenizer.split(document.text).bounds.view(np.uint64))
        for document in documents
    ]
    assert np.concatenate(kept).mean() > least_kept
