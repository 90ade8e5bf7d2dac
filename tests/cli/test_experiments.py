import json
import subprocess
import sys
from pathlib import Path

import pytest

import seqlab


def test_tune_saves_the_best_model(shell, notes):
    grid = ["--grid", "c=10:1000:3", "--grid", "scheme=bio,bioes", "--grid", "all-pairs=no"]
    [result] = shell.records("tune", notes, "-o", "m", "--learner", "ssvm", "--folds", "2", "--json", *grid)
    assert [trial["settings"]["c"] for trial in result["trials"]] == [10, 10, 100, 100, 1000, 1000]
    layer, best = seqlab.load(shell.folder / "m").model.layer, result["best"]["settings"]
    assert {"c": layer.training["c"], "scheme": layer.labels.scheme, "all_pairs": False} == best


@pytest.mark.parametrize(("grid", "message"), [("c2", "NAME=A,B"), ("c2=a:b", "LOW:HIGH"), ("speed=1", "choose from")])
def test_tune_refuses_a_wrong_grid(shell, notes, grid, message):
    assert message in shell.fails("tune", notes, "-o", "m", "--grid", grid)


def test_tune_and_compare_keep_together_the_patients_that_ids_name(shell, notes):
    documents = [d.replace(id=f"p{n % 3}-{n}", group=None) for n, d in enumerate(seqlab.read(notes)[:12])]
    seqlab.write(documents, shell.folder / "a.jsonl")
    patients = ["--patient-from", r"p\d"]
    assert "no more than the 3 groups" in shell.fails("tune", "a.jsonl", "-o", "m", "--folds", "4", *patients)
    [result] = shell.records("compare", "a.jsonl", "a.jsonl", "a.jsonl", "--json", *patients)
    assert (result["unit"], result["units"]) == ("groups", 3)


def test_compare_takes_files_and_models(shell, model, notes):
    [result] = shell.records("compare", notes, notes, "-m", model, "--json", "--test", "permutation")
    assert result["names"] == [notes, model] and result["f1"]["a"] == 1 and result["f1"]["b"] > 0.8
    assert shell.records("compare", notes, model, notes, "--json")[0]["f1"]["a"] == result["f1"]["b"]
    assert "two systems" in shell.fails("compare", notes, notes)


def test_an_ensemble_is_made_inspected_and_scored(shell, model, notes):
    seqlab.train(seqlab.read(notes), learner="ssvm", scheme="bio").save(shell.folder / "other")
    shell.succeeds("ensemble", model, "other", "--weights", "3,1", "-o", "m")
    assert "members=['crf', 'ssvm'], weights=[0.75, 0.25]" in shell.succeeds("inspect", "m").stdout
    [scores] = shell.records("eval", notes, "-m", "m", "--json", "--training", notes, "--html", "r.html")
    assert scores["f1"] > 0.8 and scores["parts"]["unseen"]["gold"] == 0
    assert "<polyline" in (shell.folder / "r.html").read_text()
    assert "overwrite" in shell.fails("eval", notes, "-m", "m", "--html", "m")


def test_concepts_alone_are_scored_on_the_gold_texts(shell):
    for name in "ab":
        shell.write(f"gold/{name}.txt", f"{name} rash")
        shell.write(f"gold/{name}.con", 'c="rash" 1:1 1:1||t="problem"\n')
    shell.write("system/a.con", 'c="a rash" 1:0 1:1||t="problem"\n')
    result = shell.succeeds("eval", "gold", "system", "--criterion", "i2b2-2010-inexact", "--json")
    assert json.loads(result.stdout)["recall"] == 0.5 and "1 only in gold ('b'" in result.stderr


def test_the_papers_tables_resume(notes, tmp_path):
    script = Path(__file__).parents[2] / "bench" / "papers.py"
    seqlab.write(seqlab.read(notes)[:12], tmp_path / "notes", format="i2b2-2014")
    command = [sys.executable, script, "notes", "--test", "notes", "--paper", "tang2013", "--unlabelled", notes]
    command += ["--clusters", "8", "--tuning-folds", "0", "--results", "results", "--threads", "1"]

    def run():
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    first = run()
    assert first.stderr.count("Training") == 16 and "| CRF, BIESO, both | CRF, BIESO, base |" in first.stdout
    min((tmp_path / "results").glob("run-*")).unlink()
    again = run()
    assert again.stderr.count("Training") == 1 and again.stdout == first.stdout
