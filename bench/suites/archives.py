"""Whole archives: the commands against `tag_many` on texts in memory, their memory, crashes, and Dask."""

import filecmp
import json
import random
import subprocess
import time
from functools import partial

import psutil

import seqlab
from harness import table
from harness.cluster import dask_cluster
from harness.processes import call, medians, run_program, timed
from suites.chunking import SEQLAB
from suites.words import english

INTRODUCTION = """\
The archive has {megabytes:,.0f} MB of text in notes of 2 kB on average, made by `bench/archive_notes.py` from the
English plain text. The model is the default CRF of BC5CDR's training set. All use two threads, or two Dask workers of
one thread whose scheduler and client share the same cores. Commands are timed as whole processes, with the input in
the page cache and the output synced to the disk. Runs of each timing: {repeats}."""

PEER_JOBS = {}
FORMATS = {"parquet": "Parquet", "csv": "CSV", "jsonl": "JSON Lines"}
LARGE, MEDIUM, SMALL = 1_000_000_000, 400_000_000, 100_000_000
NUM_KILLS = 20


def rate(value):
    return f"{value:,.0f} MB/s"


def write_notes(sources, num_bytes, stem):
    import archive_notes

    archive_notes.write(sources, num_bytes, stem)


def notes(bench, size, format):
    stem = bench.folder / f"notes-{size}"
    if not stem.with_suffix(".parquet").exists():  # it is written last
        call(write_notes, english(bench), size * bench.fraction, stem)
    return stem.with_suffix(f".{format}")


def model(bench):
    path = bench.folder / "archives.seqlab"
    if not path.exists():
        run_program([*SEQLAB, "train", bench.corpus("bc5cdr/CDR_TrainingSet.PubTator.txt.xz"), "-o", path, "-q"])
    return path


def key_file(bench):
    path = bench.folder / "archives.key"
    path.write_text("a key for benchmarks, and no secret")
    path.chmod(0o600)
    return path


def output(bench, name, format):
    return bench.folder / f"archives-{name}.{format}"


def command(bench, name, format, *flags, size=LARGE):
    """Its first word is the command's, and the whole `name` is that of its output."""
    verb = name.partition("-")[0]
    options = {"tag": ["-m", model(bench)], "convert": []}
    options["redact"] = [*options["tag"], "--recall", "0", "--key-file", key_file(bench)]
    files = [notes(bench, size, format), "-o", output(bench, name, format)]
    return [*SEQLAB, verb, *files, *options[verb], "--threads", "2", "-q", *flags]


def measure(bench, name, format, *flags, size=LARGE):
    def run():
        output(bench, name, format).unlink(missing_ok=True)
        return run_program(command(bench, name, format, *flags, size=size))

    return run


def tag_many(model_path, path):
    with open(path) as lines:
        texts = [json.loads(line)["text"] for line in lines]
    tagger = seqlab.load(model_path)
    return {"seconds": timed(lambda: sum(map(len, tagger.tag_many(texts, threads=2))))[0]}


def tag_table(model_path, path):
    import pyarrow.parquet

    column = pyarrow.parquet.read_table(path)["text"]
    return {"seconds": timed(partial(seqlab.load(model_path).tag_table, threads=2), column)[0]}


def is_same(bench, name, format):
    """As the output of the plain command, which must have run. The other is then deleted."""
    path = output(bench, name, format)
    same = filecmp.cmp(path, output(bench, name.partition("-")[0], format), shallow=False)
    path.unlink()
    return same


def speed_of(bench, run, size=LARGE):
    return size * bench.fraction / 1e6 / run["seconds"]


def report_tagging(bench):
    speed = partial(speed_of, bench)
    with dask_cluster(2) as (address, _):
        in_memory, of_column, *runs = medians(
            bench.repeats,
            partial(call, tag_many, model(bench), notes(bench, LARGE, "jsonl")),
            partial(call, tag_table, model(bench), notes(bench, LARGE, "parquet")),
            *(
                measurement
                for format in FORMATS
                for measurement in (
                    measure(bench, "tag", format),
                    measure(bench, "tag-small", format, size=SMALL),
                    measure(bench, "tag-dask", format, "--scheduler", address),
                )
            ),
        )
    table.ratio_row("`tag_table`, against `tag_many`", rate, speed(of_column), speed(in_memory))
    for (format, name), large, small, dask in zip(FORMATS.items(), runs[::3], runs[1::3], runs[2::3], strict=True):
        what = f"`tag`, {name} to {name}"
        table.ratio_row(f"{what}, against `tag_many`", rate, speed(large), speed(in_memory), target="≥ 0.7")
        peaks = large["peak_mb"], small["peak_mb"]
        table.excess_row(f"{what}: peak memory, against a tenth of the input", table.megabytes, *peaks, target="≤ 0.2")
        table.figure_row(f"{what}: peak memory", table.megabytes, peaks[0], target="< 500")
        times = dask["seconds"], large["seconds"]
        table.excess_row(f"{what}: Dask, against threads", table.seconds, *times, target="≤ 0.25")
        table.sameness_row(f"{what}: the outputs of Dask and of threads", is_same(bench, "tag-dask", format))
        client = speed({"seconds": dask["processor_seconds"]})
        table.figure_row(f"{what}: text for each processor second of Dask's client", rate, client)


def report_others(bench):
    speed, medium = partial(speed_of, bench, size=MEDIUM), partial(measure, bench, size=MEDIUM)
    with dask_cluster(2) as (address, _):
        redact, dask, local, convert = medians(
            bench.repeats,
            medium("redact", "csv"),
            medium("redact-dask", "csv", "--scheduler", address),
            medium("tag-local", "csv", "--scheduler", "local"),
            medium("convert", "csv"),
        )
    size = f"{MEDIUM * bench.fraction / 1e6:.0f} MB of CSV to CSV"
    table.figure_row(f"`tag`, {size}, `--scheduler local`, with its start and TLS", rate, speed(local))
    table.figure_row(f"`convert`, {size}", rate, speed(convert))
    what, times = f"`redact --recall 0` with a key, {size}", (dask["seconds"], redact["seconds"])
    table.figure_row(what, rate, speed(redact))
    table.excess_row(f"{what}: Dask, against threads", table.seconds, *times, target="≤ 0.25")
    table.sameness_row(f"{what}: the outputs of Dask and of threads", is_same(bench, "redact-dask", "csv"))
    client = speed({"seconds": dask["processor_seconds"]})
    table.figure_row(f"{what}: text for each processor second of Dask's client", rate, client)


def report_redacting_memory(bench):
    peaks = [measure(bench, "redact", "csv", size=size)()["peak_mb"] for size in (LARGE, SMALL)]
    what = "`redact --recall 0` with a key, CSV to CSV: peak memory, against a tenth of the input"
    table.excess_row(what, table.megabytes, *peaks, target="≤ 0.2")


def runs_for(process, watched, processor_seconds):
    """Waits until `watched` has used that much, and says whether `process` still runs."""
    while process.poll() is None and sum(psutil.Process(watched.pid).cpu_times()[:2]) < processor_seconds:
        time.sleep(0.002)
    return process.poll() is None


def survives_kills(bench, format, chance):
    """Kills a job again and again, at gaps that spread the moments over all of it."""
    whole = measure(bench, "tag-small", format, size=SMALL)()["processor_seconds"] * LARGE / SMALL
    kills, same = 0, True
    while True:
        with subprocess.Popen(command(bench, "tag-killed", format)) as process:
            if kills < NUM_KILLS and runs_for(process, process, chance.uniform(0, 2.5 * whole / NUM_KILLS)):
                process.kill()
                kills += 1
                continue
        same &= process.returncode == 0 and is_same(bench, "tag-killed", format)
        if kills == NUM_KILLS:
            return same


def report_crashes(bench):
    chance = random.Random(0)
    for format, name in FORMATS.items():
        what = f"`tag`, {name}, after `kill -9` at {NUM_KILLS} random moments, against an unbroken run"
        table.sameness_row(what, survives_kills(bench, format, chance))
    with (
        dask_cluster(2) as (address, (_, worker, _)),
        subprocess.Popen(command(bench, "tag-bereft", "csv", "--scheduler", address)) as process,
    ):
        at_start = sum(psutil.Process(worker.pid).cpu_times()[:2])
        if not runs_for(process, worker, at_start + 4 * bench.fraction):
            raise SystemExit("the job ended before its worker could be killed")
        worker.kill()
        same = process.wait() == 0 and is_same(bench, "tag-bereft", "csv")
    table.sameness_row("`tag`, CSV, with a Dask worker killed during the job", same)


def report(bench):
    table.heading("Whole archives", INTRODUCTION.format(megabytes=LARGE * bench.fraction / 1e6, repeats=bench.repeats))
    report_tagging(bench)
    report_others(bench)
    report_redacting_memory(bench)
    report_crashes(bench)
    for path in bench.folder.glob("archives-*"):
        path.unlink()
