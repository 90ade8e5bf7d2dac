"""Model files of earlier releases must open and tag as they did. make.py adds new ones."""

import json
import subprocess
import sys

import pytest

import seqlab
from saved_models.make import KINDS
from saved_models.outputs import FOLDER, outputs
from seqlab import ModelError
from seqlab.models.file import FORMAT_VERSION


def test_every_file_has_its_kind():
    assert {path.stem for path in FOLDER.glob("*.seqlab")} == set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_the_output_is_the_same(kind):
    found = outputs(seqlab.load(FOLDER / f"{kind}.seqlab"))
    expected = json.loads((FOLDER / f"{kind}.json").read_text())
    # Instruction sets add in different orders, which can round a network's 8-bit state the other way.
    tolerance = 2e-3 if kind in ("lstm-int8", "ensemble") else 1e-4
    assert found.pop("probabilities") == pytest.approx(expected.pop("probabilities"), abs=tolerance)
    assert found == expected and expected.get("spans") != []


def test_none_needs_pytorch():
    code = "import seqlab, sys; sys.modules['torch'] = None; [seqlab.load(p).tag('Dr. Vole') for p in sys.argv[1:]]"
    subprocess.run([sys.executable, "-c", code, *FOLDER.glob("lstm-*.seqlab"), FOLDER / "ensemble.seqlab"], check=True)


def later_file(settings, header=None, data=b""):
    metadata = {"seqlab": json.dumps({"format": FORMAT_VERSION + 1, **settings})}
    text = json.dumps({"__metadata__": metadata, **(header or {})}).encode()
    return len(text).to_bytes(8, "little") + text + data


@pytest.mark.parametrize(
    "content",
    [
        later_file({}),
        later_file({"kind": "transformer", "checksum": {"sha256": "00"}, "labels": 7}),
        later_file({}, {"weights": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}, bytes(9)),
        later_file({}, {"weights": "elsewhere"}),
        (FOLDER / "crf.seqlab").read_bytes().replace(rb"\"format\": 1", rb"\"format\": %d" % (FORMAT_VERSION + 1)),
    ],
    ids=["no fields", "other fields", "other tensors", "other header", "only the version"],
)
@pytest.mark.parametrize("load", [seqlab.load, seqlab.Tagger.load, seqlab.CRF.load])
def test_a_later_format_asks_for_an_upgrade_whatever_else_changed(load, content):
    with pytest.raises(ModelError, match=rf"format version {FORMAT_VERSION + 1}, .* upgrade seqlab"):
        load(content)
