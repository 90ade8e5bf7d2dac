"""Looks for time that grows faster than the input, which a fuzzer's short inputs cannot show.

It repeats a piece of a seed until the input is long, and runs the target on the installed package.
"""

import argparse
import contextlib
import importlib
import logging
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from targets import refusal_allowed

TARGETS = ["text", "templates", "crfpp", "svm_hmm", "corpora", "tables", "words"]
SIZES = (20_000, 80_000)
QUICK_SECONDS, HANG_SECONDS = 0.03, 3
MOST_GROWTH = 9  # linear time gives 4, and quadratic 16


def seconds(target, data, folder):
    before = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    with contextlib.suppress(KeyboardInterrupt), refusal_allowed():
        target.check(data, folder)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - before


def search(name, minutes, folder):
    """Returns whether nothing was found."""
    target, chance = importlib.import_module(f"targets.{name}"), random.Random()
    seeds, end, tries, found = target.seeds(), time.process_time() + 60 * minutes, 0, set()
    while time.process_time() < end:
        seed, tries = chance.choice(seeds), tries + 1
        at = chance.randrange(1, len(seed))
        piece = seed[at : at + chance.choice([1, 1, 2, 3, 5, 10, 30])]
        piece = chance.choice([piece, piece, piece + chance.choice(target.WORDS).encode(), b" ", b"\n", b"9"])
        rest = seed[chance.choice([at, at, at + 1, len(seed)]) :]
        short, long = (seed[:at] + piece * (size // len(piece)) + rest for size in SIZES)
        try:
            if (first := seconds(target, short, folder)) < QUICK_SECONDS:
                continue
            if (second := seconds(target, long, folder)) < min(MOST_GROWTH * first, HANG_SECONDS):
                continue
            fault = f"{first:.2f} s, and {second:.2f} s for four times as much"
        except Exception as error:
            fault = repr(error)[:150]
        if fault[:40] not in found:
            found.add(fault[:40])
            print(f"  {fault}: {piece!r} repeated between {seed[:at]!r} and {rest!r}", flush=True)
    print(f"{name}: {tries:,} long inputs, {len(found)} findings", flush=True)
    return not found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", default=TARGETS)
    parser.add_argument("--minutes", type=float, default=1, help="of processor time, for each target")
    options = parser.parse_args()
    logging.disable()
    signal.signal(signal.SIGPROF, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        clean = [search(name, options.minutes, Path(scratch)) for name in options.targets]
    sys.exit(not all(clean))
