"""Every measurement has a fresh process to itself.

A child's peak memory starts from its parent's, so the process that runs the suites must hold no corpus.
"""

import math
import os
import pickle
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import psutil

BENCH_FOLDER = str(Path(__file__).resolve().parent.parent)
WORKER = f"""
import pathlib, pickle, sys
sys.path.insert(0, {BENCH_FOLDER!r})
exchange = pathlib.Path(sys.argv[1])
function, arguments, options = pickle.loads(exchange.read_bytes())
exchange.write_bytes(pickle.dumps(function(*arguments, **options)))
"""
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class StoppedError(Exception):
    """A process used up the processor seconds that it was given."""


def run_program(command, *, stdout=subprocess.PIPE, stderr=None, limit=None):
    """Times a whole process. "lines" holds what it printed, each with the processor seconds used by then.

    limit: whole processor seconds, after which it is stopped.
    """
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, text=True) as process:
        if limit is not None:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (limit, limit))
        lines = [(_seconds_used(process.pid), line) for line in process.stdout or ()]
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
    if limit is not None and process.returncode == -signal.SIGKILL and seconds > 0.9 * limit:
        raise StoppedError
    if process.returncode != 0:
        raise SystemExit(f"a measurement failed: {' '.join(map(str, command))} ended with status {process.returncode}")
    return {
        "seconds": seconds,
        "processor_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss * MAXRSS_BYTES / 1e6,
        "lines": lines,
    }


def run_peer(command, **options):
    """As run_program, but its "seconds" are the processor's, so that a long run is not charged for any wait."""
    run = run_program(command, **options)
    return run | {"seconds": run["processor_seconds"]}


def _seconds_used(pid):
    try:
        return sum(psutil.Process(pid).cpu_times()[:2])
    except psutil.ZombieProcess:  # it ended just after printing, on a system that then forgets its times
        return math.nan


def call(function, *arguments, **options):
    """Runs a function that returns a dict of figures, or nothing, and adds the process's "peak_mb"."""
    with tempfile.TemporaryDirectory() as scratch:
        exchange = Path(scratch, "call")
        exchange.write_bytes(pickle.dumps((function, arguments, options)))
        run = run_program([sys.executable, "-c", WORKER, exchange])
        return {"peak_mb": run["peak_mb"]} | (pickle.loads(exchange.read_bytes()) or {})


def forked(function):
    """What a function returns or raises in a copy of this process, which spares it the imports. SIGPROF stops it."""
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            with open(writer, "wb") as stream:
                pickle.dump(_outcome(function), stream)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader, "rb") as stream:
        answer = stream.read()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status == -signal.SIGPROF:
        raise StoppedError
    if status != 0:
        raise SystemExit(f"a measurement failed with status {status}")
    result, error, trace = pickle.loads(answer)
    if error is not None:
        raise error from RuntimeError(trace)
    return result


def _outcome(function):
    try:
        return function(), None, ""
    except (Exception, SystemExit) as error:
        return None, error, traceback.format_exc()


def processor_seconds():
    """Unlike `time.process_time`, it stays exact while a timer counts this process's time."""
    return sum(resource.getrusage(resource.RUSAGE_SELF)[:2])


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_BYTES / 1e6


def medians(repeats, *measurements):
    """The median figures of each measurement. They take turns, so that a slow spell hits them all alike."""
    rounds = [[measure() for measure in measurements] for _ in range(repeats)]
    return [
        {
            name: statistics.median(run[name] for run in runs) if isinstance(value, float) else value
            for name, value in runs[0].items()
        }
        for runs in zip(*rounds, strict=True)
    ]


def timed(function, *arguments, clock=time.perf_counter):
    """The seconds that a call takes, and its result."""
    started = clock()
    result = function(*arguments)
    return clock() - started, result
