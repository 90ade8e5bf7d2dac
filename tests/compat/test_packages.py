"""Unmodified packages from PyPI, with `seqlab.compat.install()` and without."""

import json
import subprocess
import sys

import pytest

PROGRAM = """
import json, sys
if sys.argv[1] == "ours":
    import seqlab.compat
    seqlab.compat.install()
    seqlab.compat.install()
import probablepeople, pycrfsuite, usaddress
from nltk.tag.crf import CRFTagger

found = {"module": pycrfsuite.Tagger.__module__, "marginals": []}
for module, tagger, texts in [
    (usaddress, usaddress.TAGGER, ["123 N. Main St. Suite 100 Chicago, IL 60601", "po box 7 élan ny", "&"]),
    (probablepeople, probablepeople.TAGGERS["generic"], ["Dr. Ann B. Vole-Quorvin Jr", "VOLE, BO", "Quorvin Co LLC"]),
]:
    for text in texts:
        found[text] = module.parse(text)
        found["marginals"] += [tagger.marginal(label, 0) for label in tagger.labels()]

tagger = CRFTagger(training_opt={"c2": 0.1})
tagger.train([[("Rashes", "N"), ("itch", "V"), ("", "X")], [("dogs", "N"), ("eat", "V"), ("meat", "N")]], sys.argv[2])
tagger.set_model_file(sys.argv[2])
found["nltk"] = tagger.tag_sents([["dogs", "itch"], ["Cats", "eat", "meat"]])
print(json.dumps(found))
"""


def test_packages_give_the_same_results(tmp_path, monkeypatch):
    pytest.importorskip("pycrfsuite")
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))  # NLTK keeps models in its data folders
    ours, theirs = (
        json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM, side, tmp_path / side]))
        for side in ("ours", "theirs")
    )
    assert ours.pop("module").startswith("seqlab.") and theirs.pop("module").startswith("pycrfsuite.")
    assert ours.pop("marginals") == pytest.approx(theirs.pop("marginals"), abs=1e-5)
    assert ours == theirs and ours["nltk"][0] == [["dogs", "N"], ["itch", "V"]]


def test_installing_late_warns_and_still_takes_over():
    program = """if True:
        import importlib.util, pycrfsuite, seqlab.compat
        seqlab.compat.install()
        from pycrfsuite._pycrfsuite import Tagger
        from pycrfsuite._logparser import TrainLogParser
        import pycrfsuite
        assert pycrfsuite is seqlab.compat.pycrfsuite and Tagger is pycrfsuite.Tagger
        assert importlib.util.find_spec("pycrfsuite.nothing") is None
    """
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0 and "pycrfsuite was imported before" in result.stderr, result.stderr
