"""Runs one target under libFuzzer, in a process that run.py has prepared: `engine.py TARGET SECONDS FOLDER`.

All clocks count processor time, so that a busy or suspended machine fakes no hang.
"""

import faulthandler
import importlib
import logging
import os
import random
import signal
import sys
import time
import traceback
import warnings
import zlib
from pathlib import Path

import atheris

HANG_SECONDS = 10
LARGEST_BLOCK_MB, MOST_MEMORY_MB = 512, 2560


class Campaign:
    def __init__(self, target, seconds, folder):
        self.target, self.seconds, self.folder = target, seconds, folder
        self.refusal_allowed = importlib.import_module("targets").refusal_allowed
        self.current = os.open(folder / "current", os.O_WRONLY | os.O_CREAT)
        self.start, self.runs, self.slowest, self.faults = time.process_time(), 0, 0.0, {}

    def mutate(self, data, most, seed):
        if not hasattr(self.target, "mutate"):
            return atheris.Mutate(data, most)
        changed = self.target.mutate(data, random.Random(seed), lambda some: atheris.Mutate(some, 2 * len(some) + 16))
        return changed[:most]

    def run(self, data):
        """An exception is noted, and the search goes on. What ends the process leaves its input in `current`."""
        os.ftruncate(self.current, os.pwrite(self.current, data, 0))
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        before = time.process_time()
        try:
            with self.refusal_allowed():
                self.target.check(data, self.folder / "scratch")
        except Exception as error:
            self.note(error, data)
        now = time.process_time()
        self.runs, self.slowest = self.runs + 1, max(self.slowest, now - before)
        if now - self.start > self.seconds:
            self.finish(now - self.start)

    def note(self, error, data):
        """Keeps the shortest input for each place that raises."""
        frame = traceback.extract_tb(error.__traceback__)[-1]
        name = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
        if len(data) < self.faults.get(name, sys.maxsize):
            self.faults[name] = len(data)
            (self.folder / "findings" / name).write_bytes(data)
            report = "".join(traceback.format_exception(error))
            (self.folder / "findings" / f"{name}.txt").write_text(report, errors="backslashreplace")

    def finish(self, seconds):
        (self.folder / "current").unlink()
        print(f"{self.runs:,} inputs in {seconds / 60:.1f} minutes, the slowest in {self.slowest:.2f} s", flush=True)
        os._exit(0)


def flags(target, folder):
    words = "".join('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in target.WORDS)
    (folder / "dictionary").write_text(words)
    for seed in target.seeds():
        (folder / "corpus" / f"seed-{zlib.crc32(seed):08x}").write_bytes(seed)
    return [
        *(f"-max_len={target.LONGEST}", f"-dict={folder}/dictionary", f"-artifact_prefix={folder}/findings/"),
        *(f"-malloc_limit_mb={LARGEST_BLOCK_MB}", f"-rss_limit_mb={MOST_MEMORY_MB}"),
        *("-print_funcs=0", "-timeout=1000000", "-report_slow_units=1000000", "-entropic_scale_per_exec_time=1"),
        str(folder / "corpus"),
    ]


def main(name, seconds, folder):
    del os.environ["LD_PRELOAD"]  # it would break the program that names the frames of a report
    logging.disable()
    warnings.simplefilter("error", RuntimeWarning)
    faulthandler.register(signal.SIGPROF, chain=True)
    with atheris.instrument_imports(include=["seqlab"]):
        target = importlib.import_module(f"targets.{name}")
        arguments = [name, *flags(target, folder)]
        for seed in target.seeds():  # what is imported on first use would pass for a hang
            target.check(seed, folder / "scratch")
        campaign = Campaign(target, seconds, folder)
        atheris.Setup(arguments, campaign.run, custom_mutator=campaign.mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))
