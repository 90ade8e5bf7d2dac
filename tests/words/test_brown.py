"""Brown clustering against brute force, and its files."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seqlab
from seqlab import DataError
from seqlab.reference import words as reference
from seqlab.words import Clusters, brown

STREAMS = st.lists(st.sampled_from("aaabbcdefgh"), min_size=1, max_size=60)
KINDS = [["the", "a", "this"], ["cat", "dog", "rat", "owl"], ["sees", "eats", "fears"], [".", "!"]]


def clustered(words, **options):
    return brown([" ".join(words)], whitespace=True, min_count=1, **options)


def story(sentences, seed=0):
    draw = random.Random(seed)
    return [draw.choice(KINDS[kind]) for _ in range(sentences) for kind in (0, 1, 2, 0, 1, 2, 3)]


def partition(classes):
    return {frozenset(word for word in classes if classes[word] == name) for name in set(classes.values())}


@settings(max_examples=60)
@given(STREAMS, st.integers(1, 9))
def test_each_merge_of_the_tree_loses_least(words, size):
    classes = dict(clustered(words, clusters=size))
    assert set(classes) == set(words) and len(set(classes.values())) == min(size, len(set(words)))

    def is_greedy(classes):
        """Whether some order of the tree's merges takes a best pair each time."""
        paths = set(classes.values())
        if len(paths) == 1:
            return True
        best = reference.mutual_information(words, reference.best_merge(words, classes))
        parents = {path[:-1] for path in paths if {path[:-1] + "0", path[:-1] + "1"} <= paths}
        merged = ({word: up if path[:-1] == up else path for word, path in classes.items()} for up in parents)
        return any(reference.mutual_information(words, one) > best - 1e-4 and is_greedy(one) for one in merged)

    assert is_greedy(classes)


@settings(max_examples=60)
@given(STREAMS, st.integers(2, 5))
def test_moving_words_never_loses_information(words, size):
    reached = [reference.mutual_information(words, clustered(words, clusters=size, passes=n)) for n in (0, 1, 3)]
    assert reached[0] <= reached[1] + 1e-9 and reached[1] <= reached[2] + 1e-9


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_it_is_as_good_as_the_plain_algorithm(seed):
    draw = random.Random(seed)
    words = [f"{word}{draw.randrange(2)}" if draw.random() < 0.9 else draw.choice("xyz") for word in story(60, seed)]
    ours, plain = (
        reference.mutual_information(words, one) for one in (clustered(words, clusters=6), reference.brown(words, 6))
    )
    assert ours > 0.97 * plain


@pytest.mark.parametrize("sentences", [200, 200_000])
def test_it_finds_the_parts_of_speech(sentences):
    words = story(sentences)
    assert partition(clustered(words, clusters=4)) == set(map(frozenset, KINDS))
    assert partition(reference.brown(words[:1200], 4)) == set(map(frozenset, KINDS))


def test_threads_change_nothing():
    draw = random.Random(0)
    words = [f"{word}{int(draw.paretovariate(0.5))}" for word in story(30_000)]
    assert dict(clustered(words, clusters=70)) == dict(clustered(words, clusters=70, threads=3))


def test_a_million_word_types():
    clusters = clustered(map(str, range(1_000_000)), clusters=16, passes=0)
    assert len(clusters) == 1_000_000 and len(set(clusters.values())) == 16


def test_it_beats_wclusters_information_on_real_text(corpus):
    words = seqlab.read(corpus("conll2000/train.txt.xz"))[0].text.split()
    assert reference.mutual_information(words, clustered(words, clusters=100)) > 1.8087


def test_the_paths_file(tmp_path):
    clusters = clustered(["b", "a", "b", "c", "b", "a"], clusters=2)
    clusters.save(tmp_path / "paths")
    text = (tmp_path / "paths").read_text()
    assert text == "0\tb\t3\n1\ta\t2\n1\tc\t1\n"
    for variant in ["\ufeffpath\tword\tcount\r\n\r\n" + text.replace("\n", " \r\n"), text.replace("\t", " ").strip()]:
        (tmp_path / "paths").write_bytes(variant.encode())
        again = Clusters.read(tmp_path / "paths")
        assert (dict(again), again.counts, again.private) == (dict(clusters), clusters.counts, False)


@pytest.mark.parametrize("line", ["012\tQuorvin\t1", "01", "01\tQuorvin\tmany", "1\ta\t1", "Quorvin\t0\t1"])
def test_a_bad_paths_file(tmp_path, line):
    (tmp_path / "paths").write_text(f"0\ta\t1\n{line}\n")
    with pytest.raises(DataError, match="paths:2: ") as error:
        Clusters.read(tmp_path / "paths")
    assert "Quorvin" not in str(error.value).removeprefix(str(tmp_path))


def test_padded_counts_do_not_claim_the_privacy_rule(tmp_path):
    for first, second, private in [("010", "1", True), ("010", "001", False), ("0010", "1000", False)]:
        (tmp_path / "paths").write_text(f"0\ta\t{first}\n1\tb\t{second}\n")
        assert Clusters.read(tmp_path / "paths").private == private
