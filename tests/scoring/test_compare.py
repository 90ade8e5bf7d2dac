import itertools

import numpy as np
import pytest

from seqlab import DataError, Document, Span, compare, evaluate, read

TEXT = "Word word word word.\n" * 5
SPANS = [Span(at, at + 4, "X") for at in range(0, 105, 21)]


def corpus(size, **fields):
    return [Document(f"{TEXT}{n}", SPANS, **fields) for n in range(size)]


def finding(gold, counts):
    return [document.replace(spans=SPANS[:count]) for document, count in zip(gold, counts, strict=True)]


def test_the_permutation_test_agrees_with_enumeration():
    gold, a, b = corpus(7), [1, 2, 3, 2, 4, 1, 3], [3, 4, 2, 5, 4, 2, 5]
    gains = np.subtract(b, a)
    exact = np.mean([abs(gains @ signs) >= gains.sum() for signs in itertools.product((1, -1), repeat=7)])
    result = compare(gold, finding(gold, a), finding(gold, b)[::-1], test="permutation")
    assert result.recall.p == pytest.approx(exact, abs=0.01) and result.precision.p == 1
    assert result.f1.a == evaluate(gold, finding(gold, a)).f1 == result.a.f1


def test_the_bootstrap_interval_is_that_of_the_mean():
    gold, (a, b) = corpus(400), np.random.default_rng(0).integers(1, 6, (2, 400))
    result = compare(gold, finding(gold, a), finding(gold, b), level=0.9)
    gains = (b - a) / 5
    reach = 1.645 * gains.std() / 20
    assert result.recall.interval == pytest.approx((gains.mean() - reach, gains.mean() + reach), abs=0.002)
    assert result.recall.a_interval[0] < a.mean() / 5 < result.recall.a_interval[1]
    assert result.to_dict() == compare(gold, finding(gold, a), finding(gold, b), level=0.9).to_dict()


def test_the_papers_test_cries_wolf_and_the_others_do_not():
    gold, random = corpus(60), np.random.default_rng(0)
    pairs = [[finding(gold, random.integers(0, 6, 60)) for _ in "ab"] for _ in range(20)]
    alarms = {
        test: sum(compare(gold, *pair, test=test, samples=200).significant for pair in pairs)
        for test in ("bootstrap", "permutation", "wilcoxon")
    }
    assert alarms["bootstrap"] <= 3 and alarms["permutation"] <= 3 and alarms["wilcoxon"] >= 16


@pytest.mark.parametrize("test", ["bootstrap", "permutation", "wilcoxon"])
def test_a_clear_gain_and_no_gain(test):
    gold = corpus(30)
    weak = finding(gold, [2] * 30)
    better, same = compare(gold, weak, gold, test=test), compare(gold, weak, weak, test=test)
    assert better.significant and "B has the higher F1" in str(better) and "Criterion: exact" in str(better)
    assert same.f1.p == 1 and same.f1.interval == (0, 0)
    assert (better.method["samples"], better.method["units"]) == ((200, 180) if test == "wilcoxon" else (10_000, 30))


@pytest.mark.parametrize(("size", "differing"), [(2, 2), (4, 4), (300, 4)])
def test_a_few_differences_that_chance_explains_are_not_significant_by_default(size, differing):
    gold = corpus(size)
    weak = finding(gold, [2] * differing + [5] * (size - differing))
    result = compare(gold, weak, gold)
    assert result.f1.p == pytest.approx(2 / 2**differing, abs=0.02) and "paired permutation" in str(result)
    assert not result.significant and compare(gold, weak, gold, test="bootstrap").significant


def test_the_default_for_many_differences_is_the_bootstrap():
    gold = corpus(20)
    assert compare(gold, finding(gold, [2] * 20), gold).method["test"] == "bootstrap"


def test_groups_are_drawn_whole():
    gold = [document.replace(group=f"p{n % 3}") for n, document in enumerate(corpus(30))]
    result = compare(gold, finding(gold, [2] * 30), gold, test="permutation")
    assert (result.method["unit"], result.method["units"]) == ("groups", 3)
    assert result.f1.p == pytest.approx(1 / 4, abs=0.02)


def test_a_file_that_marks_no_documents_is_drawn_by_sentences(tmp_path, caplog):
    (tmp_path / "a.conll").write_text("a B-X\nb O\n\n" * 30)
    gold = read(tmp_path / "a.conll")
    assert compare(gold, gold, gold).method["units"] == 30 and "sentences are drawn" in caplog.text


def test_a_missing_document_names_its_system():
    gold = corpus(3)
    with pytest.raises(DataError, match=r"^new: .*1 only in gold"):
        compare(gold, gold, gold[:2], names=["old", "new"])
    with pytest.raises(DataError, match="two or more documents"):
        compare(gold[:1], gold[:1], gold[:1])
