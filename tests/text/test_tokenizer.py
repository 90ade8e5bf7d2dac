import json
import pickle
import re

import numpy as np
import pytest

from seqlab import Document, Tokenizer
from seqlab.document import Tokens

SETTINGS = Tokenizer().to_dict()


def test_settings_survive_json_and_pickling():
    tokenizer = Tokenizer("liu2017", joins=["numbers", "alphanumeric", "numbers"])
    from_json = Tokenizer.from_dict(json.loads(json.dumps(tokenizer.to_dict())))
    for copy in (from_json, pickle.loads(pickle.dumps(tokenizer)), eval(repr(tokenizer))):
        assert copy.joins == ("alphanumeric", "numbers")
        assert copy.sentences("B12 1,5 -- a") == [["B12", "1,5", "--", "a"]]
        assert len({copy, tokenizer, Tokenizer("liu2017"), Tokenizer(joins=tokenizer.joins)}) == 3


@pytest.mark.parametrize(
    "settings",
    [
        None,
        {},
        SETTINGS | {"rule": "blanks"},
        SETTINGS | {"rule": []},
        SETTINGS | {"joins": "hyphens"},
        SETTINGS | {"joins": [{}]},
        SETTINGS | {"unicode": 14},
        SETTINGS | {"more": 1},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=r"tokeniser|join"):
        Tokenizer.from_dict(settings)


def test_mistakes_name_the_choices():
    with pytest.raises(ValueError, match=r"'dashes'.*hyphens"):
        Tokenizer(joins=["dashes"])
    with pytest.raises(TypeError, match="not bytes"):
        Tokenizer().split(b"text")
    with pytest.raises(AttributeError):
        Tokenizer().rule = "liu2017"


def with_tokens(marked):
    """A document whose tokens are parted by blanks, or by bars where they touch."""
    found = [(match.start() - marked.count("|", 0, match.start()), match[0]) for match in re.finditer("[^ |]+", marked)]
    bounds = np.array([(start, start + len(word)) for start, word in found], np.uint32).reshape(-1, 2)
    return Document(marked.replace("|", ""), tokens=Tokens(bounds, np.array([len(bounds)], np.uint32)))


@pytest.mark.parametrize(
    ("marked", "joins"),
    [
        ("BRCA1 - linked in 1 . 8 % of Crohn ' s \udc80 .", ["alphanumeric"]),
        (
            "Mr. Li does n't own 1,000 long-term U.S. bonds -- yet .",
            ["numbers", "hyphens", "clitics", "abbreviations", "runs"],
        ),
        (
            "an e-mail on long - term and well - known risks , 120 / 80 or 90 / 60 , 1 / 2 on 4/16/91",
            ["dates"],
        ),
        ("an e-mail - sent - then - read|.", ["hyphens"]),
        ("an e-mail on long|-|term and well|-|known risks|.", []),
        ("", []),
    ],
)
def test_matching_follows_the_majority(marked, joins):
    documents = [Document("raw text, well-known"), with_tokens(marked)]
    assert Tokenizer.matching(iter(documents)) == Tokenizer(joins=joins)


def test_matching_samples_the_whole_corpus_and_ignores_strays():
    documents = [
        with_tokens("no2 said so"),
        *[with_tokens("word " * 100)] * 300,
        *[with_tokens("a-b " * 100)] * 9,
    ]
    assert Tokenizer.matching(documents).joins == ("hyphens",)
