"""Brown clusters, the thesaurus and term lists, against wcluster, gensim and NumPy."""

import random
import string
import sys
import time
from functools import partial
from importlib import resources

import numpy as np

import chunking
import corpora
import seqlab
from harness import table
from harness.bench import peer_program
from harness.processes import BENCH_FOLDER, call, medians, run_peer, run_program, timed
from suites.chunking import SEQLAB, time_row

INTRODUCTION = """\
All run on one thread and keep rare words. The peers' times are processor seconds; seqlab's are wall-clock, and medians
of {repeats} runs. Times are of whole processes, except for seqlab's 100 clusters (the call) and gensim (its training
call, on tokens that are in memory). Mutual information is in bits, by `bench/chunking.py`."""

ENGLISH = [*(f"pmc-rct-{number}" for number in range(1, 7)), "medquad", "aci-bench-notes", "mtsamples"]
NUM_TERMS = 3_000_000


def english(bench, names=ENGLISH):
    return [bench.corpus(f"unlabelled-en/{name}.txt.xz") for name in names]


def conll_words(bench):
    path = bench.folder / "conll-words.txt"
    if not path.exists():
        with bench.corpus("conll2000/train.txt.xz").open() as lines:
            path.write_text("".join(f"{line.split()[0]} " if line.strip() else "\n" for line in lines))
    return path


def information(paths, text):
    return {"information": chunking.mutual_information(paths, text.read_text().split())}


# The peers' side.


def wcluster_job(clusters, bench):
    text, folder = conll_words(bench), bench.folder / f"wcluster-{clusters}"
    run = run_peer([peer_program("wcluster"), "--text", text, "--c", str(clusters), "--output_dir", folder])
    return {"seconds": run["seconds"], "information": call(information, folder / "paths", text)["information"]}


def gensim_skip_gram(paths):
    from gensim.models import Word2Vec

    lines = (line for path in paths for line in path.read_text().lower().splitlines() if line)
    sentences = [list(map(sys.intern, corpora.TOKEN.findall(line))) for line in lines]
    return {"seconds": timed(partial(Word2Vec, sg=1, min_count=5, workers=1), sentences, clock=time.process_time)[0]}


def thesaurus_job(bench):
    run = run_peer([sys.executable, f"{BENCH_FOLDER}/thesaurus_baseline.py", *english(bench)])
    return {"seconds": run["seconds"], "peak_mb": run["peak_mb"]}


PEER_JOBS = {
    "wcluster-100": partial(wcluster_job, 100),
    "wcluster-1000": partial(wcluster_job, 1000),
    "gensim-skip-gram": lambda bench: call(gensim_skip_gram, english(bench)),
    "numpy-thesaurus": thesaurus_job,
}

# seqlab's side.


def command(name, texts, output, *flags, threads=1):
    return partial(run_program, [*SEQLAB, name, *texts, "-o", output, "-q", "--threads", str(threads), *flags])


def brown_call(text, output):
    brown = seqlab.words.brown
    seconds, clusters = timed(lambda: brown(text, clusters=100, whitespace=True, min_count=1))
    clusters.save(output)
    return {"seconds": seconds}


def share_of_true_neighbours(paths):
    """Among 2,000 words at random. A tie with the twentieth by brute force is as good as it."""
    found = seqlab.words.thesaurus(paths, non_zeros=10, keep_rare=True, threads=2)
    sample = np.random.default_rng(0).permutation(len(found))[:2000]
    cosines = found.vectors[sample] @ found.vectors.T
    cosines[np.arange(len(sample)), sample] = -1
    twentieth = np.partition(cosines, -20)[:, -20, None]
    listed = found.neighbours[sample].astype(np.int64)
    good = (listed < len(found)) & (np.take_along_axis(cosines, listed % len(found), 1) >= twentieth - 1e-6)
    return {"share": 100 * float(good.mean())}


def write_terms(path, count):
    """Terms of one to eight words, from a vocabulary a sixth as large."""
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(3, 12))) for _ in range(count // 6 + 1)]
    path.write_text("".join(" ".join(draw.choices(words, k=draw.randint(1, 8))) + "\n" for _ in range(count)))


# The table.


def report_small(bench):
    text, paths = conll_words(bench), bench.folder / "seqlab.paths"
    whole = command("brown", [text], paths, "--whitespace", "--min-count", "1")
    for clusters, measure, target in [(100, partial(call, brown_call, text, paths), "≥ 50"), (1000, whole, "≥ 100")]:
        what, peer = f"Brown, {clusters:,} clusters of CoNLL-2000's words", bench.peer(f"wcluster-{clusters}")
        time_row(f"{what}, against wcluster", *medians(bench.repeats, measure), peer, target)
        ours = call(information, paths, text)["information"]
        table.excess_row(f"{what}: mutual information", table.fraction, ours, peer["information"], target="≥ -0.001")


def report_large(bench):
    texts, outputs = english(bench), [bench.folder / f"seqlab-{threads}.paths" for threads in (1, 2)]
    one, two = medians(
        bench.repeats, *(command("brown", texts, outputs[at], "--keep-rare", threads=at + 1) for at in (0, 1))
    )
    what = "Brown, 1,000 clusters of 15 million words"
    time_row(f"{what}, against gensim's skip-gram", one, bench.peer("gensim-skip-gram"), "≥ 3")
    table.figure_row(f"{what}: peak memory", table.megabytes, one["peak_mb"], target="< 1000")
    time_row(f"{what}, two threads against one", two, one, "≥ 1.5")
    table.sameness_row(f"{what}: the two files", outputs[0].read_bytes() == outputs[1].read_bytes())

    measure = command("thesaurus", texts, bench.folder / "seqlab.thesaurus", "--keep-rare", "--non-zeros", "10")
    [ours], peer, what = medians(bench.repeats, measure), bench.peer("numpy-thesaurus"), "The thesaurus of that text"
    time_row(f"{what}, against `thesaurus_baseline.py` at its settings", ours, peer, "≥ 5")
    table.figure_row(f"{what}: peak memory", table.megabytes, ours["peak_mb"], peer["peak_mb"], target="< 1000")
    share = call(share_of_true_neighbours, texts)["share"]
    table.figure_row(f"{what}: per cent of the true neighbours", table.score, share, target="≥ 99")


def report_terms(bench):
    terms, model = bench.folder / "terms.txt", bench.folder / "terms.seqlab"
    if not terms.exists():
        call(write_terms, terms, round(NUM_TERMS * bench.fraction))
    notes = resources.files("seqlab") / "demo_notes" / "notes.jsonl"
    training = command("train", [notes], model, "--terms", terms)()
    what = "A list of 3 million made-up terms"
    table.figure_row(f"{what}: training the demo with it", table.seconds, training["seconds"])
    table.figure_row(f"{what}: peak memory of that", table.megabytes, training["peak_mb"], target="< 1000")
    tagging = run_program([*SEQLAB, "tag", "-m", model, notes, "-q"])
    table.figure_row(f"{what}: peak memory of tagging", table.megabytes, tagging["peak_mb"], target="< 1000")


def report(bench):
    table.heading("Word representations", INTRODUCTION.format(repeats=bench.repeats))
    report_small(bench)
    report_large(bench)
    report_terms(bench)
