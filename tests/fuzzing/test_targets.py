"""Each fuzz target runs on its seeds and on a few changes of them, with no fuzzer, so that none of them rots."""

import importlib
import random
from pathlib import Path

import pytest

FUZZ = Path(__file__).parents[2] / "fuzz"


@pytest.mark.parametrize("name", sorted(path.stem for path in FUZZ.glob("targets/[a-z]*.py")))
def test_a_target(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(FUZZ)
    target, chance = importlib.import_module(f"targets.{name}"), random.Random(0)
    seeds = target.seeds()
    assert seeds and max(map(len, seeds)) <= target.LONGEST
    for seed in seeds:
        target.check(seed, tmp_path)

    def mutate_bytes(data):
        at = chance.randint(0, len(data))
        return data[:at] + chance.choice(target.WORDS).encode() + data[at + chance.randrange(3) :]

    mutate = getattr(target, "mutate", lambda data, *_: mutate_bytes(data))
    for seed in chance.choices(seeds, k=60):
        with importlib.import_module("targets").refusal_allowed():
            target.check(mutate(seed, chance, mutate_bytes), tmp_path)
