"""Each official scorer's rules, case by case. Counts are (gold, predicted, correct, found)."""

import pytest

from seqlab import DataError, Document, Span, evaluate
from seqlab.scoring import CRITERIA, evaluate_labels

LINE = "t0 t1 t2 t3 t4 t5 t6 t7"


def counts(score):
    return score.gold, score.predicted, score.correct, score.found


def tokens(first, last, label="problem"):
    return 3 * first, 3 * last + 2, label


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_criterion_names_itself_and_knows_right_from_wrong(scored, criterion):
    spans = [(0, 5, "PATIENT"), (12, 14, "CITY")]
    result = scored(criterion, LINE, spans, spans)
    assert result.f1 == 1 and f"Criterion: {criterion} (" in str(result) and result.to_dict()["criterion"] == criterion
    assert scored(criterion, LINE, spans, [(18, 20, "CITY")]).f1 == scored(criterion, LINE, [], []).f1 == 0


@pytest.mark.parametrize(("system", "matches"), [((3, 5), 1), ((3, 3), 1), ((1, 4), 1), ((1, 3), 0), ((5, 6), 0)])
def test_2010_inexact_starts_inside_or_covers(scored, system, matches):
    assert scored("i2b2-2010-inexact", LINE, [tokens(2, 4)], [tokens(*system)]).correct == matches
    assert scored("inexact", LINE, [tokens(2, 4)], [tokens(*system)]).correct == (system != (5, 6))


def test_2010_is_greedy_in_file_order_and_one_to_one(scored):
    gold, system = [tokens(0, 1), tokens(3, 4)], [tokens(0, 4), tokens(0, 0)]
    assert scored("i2b2-2010-inexact", LINE, gold, system).correct == 1
    assert scored("i2b2-2010-inexact", LINE, gold, system[::-1]).correct == 2
    assert scored("inexact", LINE, gold, system).correct == 2


def test_2010_keeps_duplicates_and_compares_positions(scored):
    assert counts(scored("i2b2-2010-exact", LINE, [tokens(1, 2)] * 2, [tokens(1, 2)] * 3)) == (2, 3, 2, 2)
    assert scored("i2b2-2010-exact", LINE, [tokens(1, 2)], [(4, 7, "problem")]).f1 == 1
    assert scored("i2b2-2010-exact", LINE, [tokens(1, 2)], [tokens(1, 3)]).f1 == 0


@pytest.mark.parametrize("kind", ["exact", "inexact"])
def test_2010_concepts_ignore_the_type_and_classes_are_matched_afresh(scored, kind):
    assert scored(f"i2b2-2010-concept-{kind}", LINE, [tokens(1, 2)], [tokens(1, 2, "Problem")]).f1 == 1
    assert scored(f"i2b2-2010-{kind}", LINE, [tokens(1, 2)], [tokens(1, 2, "Problem")]).f1 == 0
    assert scored(f"i2b2-2010-{kind}", LINE, [tokens(1, 2)], [tokens(1, 2, "test"), tokens(1, 2)]).recall == 1


def test_2010_overall_inexact_row_overlooks_a_wrong_type(scored):
    sides = [tokens(0, 1), tokens(3, 4)], [tokens(0, 1), tokens(3, 4, "test")]
    overall, by_type = (scored(name, LINE, *sides) for name in ("i2b2-2010-inexact-overall", "i2b2-2010-inexact"))
    assert (overall.precision, overall.recall, by_type.labels["problem"].recall) == (0.5, 1, 0.5)


def test_2010_packs_a_thousand_tokens_to_a_line(scored):
    text = "a " * 1001 + "\nb"
    sides = [(2000, 2001, "test")], [(2003, 2004, "test")]
    assert (scored("i2b2-2010-inexact", text, *sides).f1, scored("i2b2-2010-exact", text, *sides).f1) == (1, 0)


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [("i2b2-2010-exact", (2, 3, 1, 1)), ("i2b2-2014-strict", (1, 1, 1, 1)), ("meddocan-1", (1, 1, 1, 1))],
)
def test_an_unpaired_document_is_treated_as_the_scorer_does_but_reported(criterion, expected, caplog):
    both, missed = (Document(text, [Span(0, 1, "X")], id=text) for text in "ab")
    extra = Document("c c", [Span(0, 1, "X"), Span(2, 3, "X")], id="c")
    assert counts(evaluate([both, missed], [extra, both], criterion=criterion)) == expected
    assert "1 only in gold (document 'b'); 1 only in predicted (document 'c')" in caplog.text
    with pytest.raises(DataError, match="only in gold"):
        evaluate([both, missed], [both], criterion=criterion, missing="error")
    with pytest.raises(DataError, match="another text"):
        evaluate([both, missed], [both, missed.replace(text="B")], criterion=criterion)


def event(start, end, label="TEST", **attributes):
    return start, end, label, {"modality": "FACTUAL", "polarity": "POS"} | attributes


def test_2012_an_earlier_event_must_share_two_characters(scored):
    assert counts(scored("i2b2-2012-span", "abcdefgh", [event(3, 8)], [event(0, 4)])) == (1, 1, 1, 0)
    assert counts(scored("i2b2-2012-span", "abcdefgh", [event(3, 8)], [event(0, 5)])) == (1, 1, 1, 1)


def test_2012_both_texts_need_a_word_character(scored):
    assert scored("i2b2-2012-span", "a -- b", [event(2, 4)], [event(2, 4)]).f1 == 0
    assert scored("i2b2-2012-span", "a -- b", [event(0, 4)], [event(2, 4)]).f1 == 0


@pytest.mark.parametrize(
    ("gold", "system", "is_full"), [((0, 4), (0, 6), True), ((0, 11), (7, 18), False), ((7, 16), (12, 21), True)]
)
def test_2012_a_full_overlap_has_the_same_words(scored, gold, system, is_full):
    text, sides = "Pain , pain pain pain", ([event(*gold)], [event(*system)])
    f1s = [scored(f"i2b2-2012-span{kind}", text, *sides).f1 for kind in ("", "-exact", "-partial")]
    assert f1s == ([1, 1, 1] if is_full else [1, 0, 0.5])
    assert scored("i2b2-2012-span-exact", text, [event(0, 11)], [event(7, 11)]).f1 == 0


def test_2012_case_matters_in_words(scored):
    assert scored("i2b2-2012-span-exact", "Ab ab ab", [event(0, 5)], [event(3, 8)]).f1 == 0


def test_2012_a_partial_overlap_needs_one_attribute_right(scored):
    wrong = {"label": "PROBLEM", "modality": "POSSIBLE", "polarity": "NEG"}
    assert scored("i2b2-2012-span", LINE, [event(0, 5)], [event(0, 8, **wrong)]).f1 == 0
    assert scored("i2b2-2012-span", LINE, [event(0, 5)], [event(0, 8, **wrong | {"polarity": "pos"})]).f1 == 1
    assert scored("i2b2-2012-span", LINE, [event(0, 5)], [event(0, 5, **wrong)]).f1 == 1


def test_2012_a_better_match_frees_the_one_before(scored):
    gold, system = [event(0, 8), event(0, 5, "PROBLEM")], [event(0, 2, "PROBLEM"), event(6, 8)]
    assert scored("i2b2-2012-type", LINE, gold, system).f1 == 1
    twice = [event(0, 2, "PROBLEM"), event(0, 2, "test")]
    assert scored("i2b2-2012-type", LINE, [event(0, 2)], twice).f1 == 1


def test_2012_a_full_match_is_not_given_up_for_a_partial_one(scored):
    assert scored("i2b2-2012-type", LINE, [event(0, 5)], [event(0, 5, "PROBLEM"), event(0, 2)]).f1 == 0


def test_2012_taking_a_held_event_leaves_its_holder_unmatched_and_frees_nothing(scored):
    gold = [event(6, 11), event(0, 8, "PROBLEM"), event(0, 5, "TREATMENT")]
    result = scored("i2b2-2012-span", LINE, gold, [event(0, 2), event(0, 8)])
    assert [result.labels[label].found for label in ("TEST", "PROBLEM", "TREATMENT")] == [0, 1, 0]


def test_2012_drops_a_repeated_id_and_scores_only_events(scored):
    gold = [event(0, 2, id="E0"), event(3, 5, id="E0"), (6, 8, "DATE"), (6, 8, "ADMISSION")]
    assert counts(scored("i2b2-2012-span", LINE, gold, [event(0, 2)])) == (1, 1, 1, 1)


def test_2012_type_is_an_accuracy_over_all_gold_events(scored):
    gold, system = [event(at, at + 2) for at in (0, 3, 6, 9)], [event(0, 2), event(3, 5, "PROBLEM"), event(15, 17)]
    result = scored("i2b2-2012-type", LINE, gold, system)
    assert result.precision == result.recall == result.f1 == 1 / 4
    assert scored("type", LINE, gold, system).f1 == 1 / 2


def test_2012_type_in_the_report_on_one_file_is_over_matched_events(scored):
    gold = [event(at, at + 2) for at in (0, 3, 6, 9)]
    wrong = {"label": "PROBLEM", "modality": "POSSIBLE", "polarity": "NEG"}
    system = [event(0, 2, "test"), event(3, 5, "PROBLEM"), event(6, 7, **wrong), event(15, 17)]
    result = scored("i2b2-2012-type-per-file", LINE, gold, system)
    assert (result.gold, result.precision, result.recall, result.f1) == (2, 1 / 2, 1 / 2, 1 / 2)
    assert scored("i2b2-2012-type", LINE, gold, system).f1 == 1 / 4
    assert scored("i2b2-2012-type-per-file", LINE, gold, []).f1 == 0


def test_2014_tags_form_a_set_and_strict_ignores_case_but_not_category(scored):
    doctor = (0, 5, "DOCTOR")
    assert counts(scored("i2b2-2014-strict", LINE, [doctor] * 2, [(0, 5, "doctor"), doctor])) == (1, 1, 1, 1)
    assert scored("i2b2-2014-strict", LINE, [doctor], [(*doctor, {"category": "PHI"})]).f1 == 0
    assert scored("i2b2-2014-strict", LINE, [doctor], [(*doctor, {"category": "NAME"})]).f1 == 1


@pytest.mark.parametrize("criterion", ["i2b2-2014-relaxed", "relaxed"])
@pytest.mark.parametrize(("system", "f1"), [((3, 6), 1), ((3, 10), 1), ((3, 5), 0), ((3, 11), 0), ((4, 8), 0)])
def test_relaxed_ends_may_differ_by_two_and_starts_not_at_all(scored, criterion, system, f1):
    assert scored(criterion, LINE, [(3, 8, "DATE")], [(*system, "DATE")]).f1 == f1


def test_2014_tokens_are_runs_of_ascii(scored):
    text, gold, system = "Muñoz 4/16 --", [(0, 10, "DATE")], [(0, 2, "DATE"), (6, 7, "date"), (8, 10, "DATE")]
    assert counts(scored("i2b2-2014-token", text, gold, system)) == (4, 3, 2, 2)
    assert counts(scored("i2b2-2014-binary-token", text, gold, system)) == (4, 3, 3, 3)
    assert counts(scored("token", text, gold, system)) == (3, 3, 1, 1)


def test_2014_a_tag_with_no_run_is_an_empty_token_at_its_end(scored):
    assert counts(scored("i2b2-2014-token", "a ---", [(2, 5, "X")], [(4, 5, "X"), (2, 4, "X")])) == (1, 2, 1, 1)
    assert counts(scored("token", "a ---", [(2, 5, "X")], [(4, 5, "X")])) == (0, 0, 0, 0)


@pytest.mark.parametrize("criterion", ["i2b2-2014-binary", "meddocan-2-strict", "binary"])
def test_binary_compares_offsets_only(scored, criterion):
    assert counts(scored(criterion, LINE, [(0, 2, "A"), (3, 5, "A")], [(0, 2, "B"), (3, 4, "A")])) == (2, 2, 1, 1)


def test_2014_hipaa_filters_each_side_by_its_own_labels_and_leaves_out_idnum(scored):
    gold = [(0, 2, "PATIENT"), (3, 5, "DOCTOR"), (6, 8, "IDNUM")]
    system = [(0, 2, "DOCTOR"), (3, 5, "PATIENT"), (6, 8, "IDNUM")]
    assert counts(scored("i2b2-2014-hipaa-binary-token", LINE, gold, system)) == (1, 1, 0, 0)
    assert counts(scored("hipaa-binary-token", LINE, gold, system)) == (2, 2, 1, 1)


def test_2014_macro_averages_over_documents():
    gold = [Document("ab", [Span(0, 1, "X"), Span(1, 2, "X")]), Document("none")]
    result = evaluate(gold, [gold[0].replace(spans=[Span(0, 1, "X")]), gold[1]], criterion="i2b2-2014-strict")
    assert result.macro == (1 / 2, 1 / 4, 1 / 3) and "Macro" in str(result) and result.to_dict()["macro"]["recall"]


def test_meddocan_1_and_its_leak(scored):
    gold = [(0, 2, "CALLE"), (3, 5, "PAIS"), (6, 8, "PAIS")]
    system = [(0, 2, "CALLE"), (0, 2, "CALLE"), (3, 5, "CALLE"), (6, 8, "PAIS", {"category": "OTHER"})]
    result = scored("meddocan-1", LINE, gold, system, sentences=8)
    assert counts(result) == (3, 3, 1, 1) and result.leak == 2 / 8 and "Leak: 0.25" in str(result)


@pytest.mark.parametrize(
    ("gold", "system", "official", "clean"),
    [
        ([(0, 3), (5, 8)], [(0, 3), (5, 8)], (3, 3, 3, 3), (1, 1, 1, 1)),  # adjacent spans count three
        ([(0, 3), (5, 8)], [(0, 8)], (1, 1, 1, 1), (1, 1, 1, 1)),  # nothing inside a match is an error
        ([(5, 8), (11, 14)], [(5, 14)], (2, 1, 0, 0), (2, 1, 0, 0)),  # a letter outside ASCII parts them
        ([(0, 8), (1, 3)], [(0, 3)], (2, 1, 1, 1), (1, 1, 0, 0)),  # a join ends where the nested span does
    ],
)
def test_meddocan_merged(scored, gold, system, official, clean):
    sides = [[(*place, "X") for place in side] for side in (gold, system)]
    assert counts(scored("meddocan-2-merged", "Ana, Paz ñ Sol", *sides)) == official
    assert counts(scored("merged", "Ana, Paz ñ Sol", *sides)) == clean


@pytest.mark.parametrize(
    ("labels", "conlleval", "default"),
    [
        ("O I-X I-X", 1, 1),
        ("B-X B-X I-X B-X", 3, 3),
        ("I-X I-Y", 2, 2),
        ("O E-X I-X E-X E-X", 3, 3),
        ("S-X S-X", 1, 2),
        ("B-X E-X B-X E-X", 1, 2),
        ("B-X I-X | I-X", 2, 2),
    ],
)
def test_how_many_chunks_labels_spell(labels, conlleval, default):
    sentences = [part.split() for part in labels.split("|")]
    found = [evaluate_labels(sentences, sentences, criterion=name).gold for name in ("conlleval", "exact")]
    assert found == [conlleval, default]


def test_strict_discards_in_gold_too_and_refuses_a_foreign_prefix():
    stray = [["O", "I-X", "I-X"]]
    assert counts(evaluate_labels(stray, stray, criterion="seqeval-strict")) == (0, 0, 0, 0)
    with pytest.raises(DataError, match="prefix E, which the scheme bio lacks"):
        evaluate_labels([["E-X"]], [["O"]], criterion="seqeval-strict", scheme="iob2")
    with pytest.raises(DataError, match="goes with the criterion seqeval-strict"):
        evaluate_labels(stray, stray, scheme="bio")
