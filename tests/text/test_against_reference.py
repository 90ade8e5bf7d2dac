import random
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from seqlab import Tokenizer
from seqlab._core.text import unicode_version
from seqlab.reference import text as reference
from seqlab.text.tokenizer import JOINS, RULES

WORDS = (
    "The the A I He La of Dr DR ms vs e.g q.d U.S EE.UU approx Fig no mg al C/ E b x pain fever Smith NAME "
    "mRNA p53 Núñez don't n't 's ’LL 1 2 12 2031 1.5 4/16/91 39°C Name: a@b.c http://a.b/c 药 한 ٣ e\u0301"
)
SYMBOLS = [*"....,:;?!…。।-–•*/&@'\"()[]»”¿`_：\u2010\u0301\ud800😀🇪🇸", "\u200d", "\u200d⚕\ufe0f", "🏽", "--"]
BLANKS = [*"     \n\n\n\r\t\f\0\x7f\x85\xa0\ufeff\u2028", "\r\n", "\n  ", " " * 30]
PIECES = [
    *WORDS.split(),
    *SYMBOLS,
    *BLANKS,
    *[". "] * 12,
    ".\n",
    "a" * 30,
    "1" * 30,
    "long line of words " * 3,
]

# Another Python's Unicode data may differ from the table in the letters and marks that it knows.
SAME_DATA = unicodedata.unidata_version == unicode_version
characters = st.integers(0, 0x10FFFF if SAME_DATA else 0x24F).map(chr)
texts = st.lists(st.sampled_from(PIECES) | characters, min_size=8, max_size=60).map("".join)
tokenizers = st.builds(Tokenizer, st.sampled_from(RULES), joins=st.sets(st.sampled_from(JOINS)))


def check(tokenizer, text):
    split = tokenizer.split(text)
    found = list(map(tuple, split.bounds.tolist())), split.sentence_ends.tolist()
    assert found == reference.split(text, tokenizer.rule, tokenizer.joins), (tokenizer, text)


@given(tokenizers, texts, st.integers(0, 64))
def test_any_text_at_any_place_in_a_block(tokenizer, text, indent):
    check(tokenizer, " " * indent + text)


def test_dense_mixtures_of_what_the_rules_look_for():
    # Meeting the rules' rarer combinations takes more text than Hypothesis draws in the time.
    generator = random.Random(0)
    for _ in range(600):
        pieces = [*generator.sample(PIECES, generator.randrange(4, 40)), " ", ".", ". ", "\n"]
        joins = generator.sample(JOINS, generator.choice([0, 3, len(JOINS)]))
        rule = generator.choices(["clinical", "liu2017", "cautious"], [5, 1, 1])[0]
        check(Tokenizer(rule, joins=joins), "".join(generator.choices(pieces, k=150)))


def test_overlong_sentences():
    check(Tokenizer(), "a-b " * 4000 + "-" * 16_000 + " end\n\nnext")


@given(tokenizers, texts)
def test_line_endings_make_no_difference(tokenizer, text):
    text = text.replace("\r", "")
    for newline in ("\r\n", "\r"):
        other = text.replace("\n", newline)
        assert tokenizer.sentences(other) == tokenizer.sentences(text)
        assert tokenizer.core.break_contexts(other) == tokenizer.core.break_contexts(text)
