"""The drop-ins for python-crfsuite, sklearn-crfsuite and CRF++, beside the tools themselves."""

import filecmp
import importlib
import json
import math
import random
import sys
import time
from functools import partial

import chunking
import corpora
import word_features
from harness import table
from harness.bench import PeerMissingError, peer_program
from harness.processes import call, medians, run_program, timed
from suites import chunking as chunking_suite

INTRODUCTION = """\
The same program runs on each package, on one thread. Training includes appending the sequences and writing the model;
the peer's times are processor seconds, and seqlab's wall-clock medians of {repeats} runs. python-crfsuite computes both
objectives, from the model files. "Typical" is `c1=0.1, c2=0.1, max_iterations=100`. In tagging, all tools take turns in
one process with the same model. The fastest peer is shown, and python-crfsuite too. Only that takes dicts; the others
are always given their own fastest input, made beforehand."""
SEQLAB = chunking_suite.SEQLAB

SETTINGS = {"default": {}, "typical": {"c1": 0.1, "c2": 0.1, "max_iterations": 100}}
CORPORA = {
    "conll": ("CoNLL-2000", ("conll2000/train.txt.xz",)),
    "ncbi": ("NCBI-disease", ("ncbi-disease/bio.tar.xz", "bio/train.tsv")),
}
TRAININGS = [("conll", "Trainer"), ("conll", "CRF.fit"), ("ncbi", "Trainer")]


def examples(corpus, path, *, dicts=False):
    """X and y. CRFsuite joins a key to its string with a colon, which restores each attribute."""
    if corpus == "conll":
        X, y = zip(*chunking.read(path), strict=True)
    else:
        from crfsuite_baseline import features

        split = [(doc, tokens) for doc in corpora.read_columns(path) for tokens in corpora.sentences(doc, True)]
        X = [features([doc.text[a:b] for a, b in tokens]) for doc, tokens in split]
        y = [corpora.to_bioes(tokens, doc.spans) for doc, tokens in split]
    if dicts:
        X = [[dict(attribute.split(":", 1) for attribute in token) for token in x] for x in X]
    return list(X), list(y)


def package(name, ours):
    return importlib.import_module(f"seqlab.compat.{name}" if ours else name)


# Training.


def train(ours, interface, corpus, path, settings, model):
    X, y = examples(corpus, path, dicts=interface == "CRF.fit")
    clock = time.perf_counter if ours else time.process_time
    if interface == "CRF.fit":
        crf = package("sklearn_crfsuite", ours).CRF(**settings, model_filename=str(model))
        return {"seconds": timed(crf.fit, X, y, clock=clock)[0]}
    package("pycrfsuite", ours)  # the import is not timed
    return {"seconds": timed(write_model, ours, X, y, settings, model, clock=clock)[0]}


def write_model(ours, X, y, settings, model, algorithm="lbfgs"):
    trainer = package("pycrfsuite", ours).Trainer(algorithm, settings, verbose=False)
    for xseq, yseq in zip(X, y, strict=True):
        trainer.append(xseq, yseq)
    trainer.train(str(model))


def objective(corpus, path, settings, model):
    return objective_on(*examples(corpus, path), settings, model)


def objective_on(X, y, settings, model):
    """Computed by python-crfsuite, whoever wrote the model."""
    tagger, loss = package("pycrfsuite", False).Tagger(), 0.0
    tagger.open(str(model))
    for xseq, yseq in zip(X, y, strict=True):
        tagger.set(xseq)
        loss -= math.log(tagger.probability(yseq))
    info = tagger.info()
    weights = [*info.state_features.values(), *info.transitions.values()]
    penalty = sum(settings.get("c1", 0) * abs(w) + settings.get("c2", 1) * w * w for w in weights)
    return {"objective": loss + penalty}


def training_job(corpus, interface, setting):
    return f"{'fit' if interface == 'CRF.fit' else 'trainer'}-{corpus}-{setting}"


def model_of(bench, job, ours):
    return bench.folder / f"{job}{'-seqlab' * ours}.crfsuite"


def crfsuite_training(corpus, interface, setting, bench):
    model = model_of(bench, training_job(corpus, interface, setting), False)
    return call(train, False, interface, corpus, bench.corpus(*CORPORA[corpus][1]), SETTINGS[setting], model)


PEER_JOBS = {
    training_job(*training, setting): partial(crfsuite_training, *training, setting)
    for training in TRAININGS
    for setting in SETTINGS
} | {"crf-learn": chunking_suite.crf_learn_job}


def report_training(bench):
    for corpus, interface in TRAININGS:
        title, path = CORPORA[corpus][0], bench.corpus(*CORPORA[corpus][1])
        for setting, settings in SETTINGS.items():
            job, what = training_job(corpus, interface, setting), f"`{interface}`, {title}, {setting}"
            theirs, model = bench.peer(job), model_of(bench, job, True)
            [ours] = medians(bench.repeats, partial(call, train, True, interface, corpus, path, settings, model))
            table.speedup_row(what, table.seconds, ours["seconds"], theirs["seconds"], target="≥ 10")
            reached = [
                call(objective, corpus, path, settings, file)["objective"] if file.exists() else math.nan
                for file in (model, model_of(bench, job, False))
            ]
            table.excess_row(f"{what}: objective", table.number, *reached, target="≤ 0.001")


def limited(path, tokens, settings, model):
    X, y = word_features.examples(path, word_features.tutorial, tokens)
    reached = {}
    for name, ours in (("ours", True), ("theirs", False)):
        write_model(ours, X, y, settings, model)
        reached[name] = objective_on(X, y, settings, model)["objective"]
    return reached


def report_limits(bench):
    path, model = bench.corpus(*CORPORA["ncbi"][1]), bench.folder / "limited.crfsuite"
    for tokens in (1000, 10_000, 55_000):
        what = f"The tutorial's features on {tokens:,} tokens of NCBI-disease"
        runs = {
            (c1, c2, limit): call(limited, path, tokens, {"c1": c1, "c2": c2, "max_iterations": limit}, model)
            for c1, c2 in [(0.1, 0.1), (0, 1), (0, 0.02), (1, 0.001)]
            for limit in (20, 50, 100)
        }
        worst = max(runs.values(), key=lambda run: run["ours"] / run["theirs"])
        for name, run, target in [
            ("typical", runs[0.1, 0.1, 100], "≤ 0"),
            ("worst of 12 settings", worst, "≤ 0.00001"),
        ]:
            table.excess_row(f"{what}, {name}: objective", table.number, run["ours"], run["theirs"], target=target)


# Tagging.


def peer_taggers(model):
    """For each, its `tag` and what it makes of a token that is a dict from attributes to values."""
    import crfs
    import underthesea_core

    oracle, rust = package("pycrfsuite", False).Tagger(), underthesea_core.CRFTagger()
    oracle.open(model)
    rust.load(model)
    return {
        "python-crfsuite": (oracle.tag, None),
        "crfs": (crfs.Model.open(model).tag, lambda item: [crfs.Attribute(*pair) for pair in item.items()]),
        "underthesea_core": (rust.tag, lambda item: [name for name, value in item.items() if value]),
    }


def race(model, X, repeats):
    ours, convert = package("pycrfsuite", True).Tagger(), package("pycrfsuite", False).ItemSequence
    ours.open(str(model))
    runners, labels = {"seqlab": (ours.tag, X)}, {}
    for name, (tag, form) in peer_taggers(str(model)).items():
        runners[name] = tag, X if form is None else [[form(item) for item in convert(x).items()] for x in X]

    def measure(name):
        tag, given = runners[name]
        seconds, labels[name] = timed(lambda: [tag(x) for x in given])
        return {"speed": sum(map(len, X)) / seconds}

    runs = medians(repeats, *(partial(measure, name) for name in runners))
    speeds = {name: run["speed"] for name, run in zip(runners, runs, strict=True)}
    return {"seqlab": speeds.pop("seqlab"), "peers": speeds, "same": labels["seqlab"] == labels["python-crfsuite"]}


def race_on_chunks(model, path, dicts, length, repeats):
    X, _ = examples("conll", path, dicts=dicts)
    tokens = [token for x in X for token in x]
    return race(model, [tokens[at : at + length] for at in range(0, len(tokens), length)] if length else X, repeats)


def race_on_addresses(dicts, repeats):
    import usaddress

    X = [usaddress.tokens2features(usaddress.tokenize(text)) for text in varied_inputs("usaddress", 2000)]
    if not dicts:
        convert = package("pycrfsuite", False).ItemSequence
        X = [[[name for name, value in item.items() if value] for item in convert(x).items()] for x in X]
    return race(usaddress.MODEL_PATH, X, repeats)


def report_tagging(bench):
    job, test = training_job("conll", "Trainer", "default"), chunking_suite.corpus(bench, "test")
    model = model_of(bench, job, "seconds" not in bench.peer(job))
    races = {
        f"{form}, {name}": partial(race_on_chunks, model, test, form == "dicts", length)
        for form in ("lists", "dicts")
        for name, length in {"3 tokens a call": 3, "sentences": 0, "1,000 tokens a call": 1000}.items()
    } | {
        f"{form}, usaddress's model": partial(race_on_addresses, form != "lists") for form in ("lists", "nested dicts")
    }
    same = True
    for what, run in races.items():
        result = call(run, bench.repeats)
        peers, same = result["peers"], same and result["same"]
        for name in dict.fromkeys([max(peers, key=peers.get), "python-crfsuite"]):
            row = f"`Tagger.tag`, {what}, against {name}"
            table.ratio_row(row, table.tokens_a_second, result["seqlab"], peers[name], target="≥ 4")
    table.sameness_row("Their labels, and python-crfsuite's", same)


def ties(path, model):
    """The sentences on which the drop-in, and float32 alone, differ from python-crfsuite."""
    import seqlab

    X, y = word_features.examples(path, word_features.word_only)
    write_model(False, X[:9999], y[:9999], {"max_iterations": 5}, model, "ap")
    chance, words = random.Random(0), [token for x in X for token in x]
    unknown = [
        [chance.choice(words) if chance.random() < 0.25 else ["?!?"] for _ in range(chance.randint(3, 30))]
        for _ in range(10_000)
    ]
    found = []
    for ours in (False, True):
        tagger = package("pycrfsuite", ours).Tagger()
        tagger.open(str(model))
        found.append([tagger.tag(x) for x in unknown])
    labels = {"drop-in": found[1], "float32": seqlab.load(model).predict(unknown)}
    return {name: sum(a != b for a, b in zip(found[0], own, strict=True)) for name, own in labels.items()}


def report_ties(bench):
    found = call(ties, bench.corpus("ud-ewt/en_ewt-ud-train.conllu.xz"), bench.folder / "words.crfsuite")
    what = "Of 10,000 sentences of mostly unknown words, those unlike python-crfsuite's, beside float32 alone"
    table.figure_row(what, table.count, found["drop-in"], found["float32"], target="≤ 0")


# Opening a model. It runs bare, so that seqlab pays for every module that it imports.

OPENING = """
import importlib, json, sys, time
started = time.perf_counter()
tagger = importlib.import_module(sys.argv[1]).Tagger()
imported = time.perf_counter()
tagger.open(sys.argv[2])
tagger.tag([["a"]])
done = time.perf_counter()
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps({"open": 1e3 * (done - imported), "all": 1e3 * (done - started), "peak_mb": peak * 1.024e-3}))
"""


def opening(module, model):
    return json.loads(run_program([sys.executable, "-c", OPENING, module, model])["lines"][0][1])


def address_model():
    import usaddress

    return {"path": usaddress.MODEL_PATH}


def report_opening(bench):
    chunker = model_of(bench, training_job("conll", "Trainer", "default"), True)
    for name, model, target in [("usaddress's", call(address_model)["path"], "≤ 10"), ("CoNLL-2000's", chunker, None)]:
        measures = (partial(opening, module, model) for module in ("seqlab.compat.pycrfsuite", "pycrfsuite"))
        ours, theirs = medians(3 * bench.repeats, *measures)
        for key, what in {"open": "`open` and a first `tag`", "all": "the same with the import"}.items():
            table.difference_row(f"{name} model: {what}", table.milliseconds, ours[key], theirs[key], target=target)
        what = f"{name} model: peak memory of the process"
        table.ratio_row(what, table.megabytes, ours["peak_mb"], theirs["peak_mb"], target="≤ 2")


# Packages that ship a model.


def varied_inputs(name, count):
    """Invented addresses, or names of people and firms, as people type them."""
    from faker import Faker

    fake, chance = Faker("en_US"), random.Random(0)
    fake.seed_instance(0)
    makers = {
        "usaddress": [fake.address, fake.street_address, lambda: f"{fake.company()}, {fake.address()}"],
        "probablepeople": [fake.name, fake.company, lambda: f"{fake.last_name()}, {fake.first_name()} & {fake.name()}"],
    }[name]
    slips = [str, str, str.upper, str.lower, lambda text: text.replace(",", ""), lambda text: text.replace("e", "é", 1)]
    return [chance.choice(slips)(chance.choice(makers)()) for _ in range(count)]


def run_package(name, ours, count):
    """What the package makes of each input, and every marginal of its tagger."""
    if ours:
        import seqlab.compat

        seqlab.compat.install()
    module = importlib.import_module(name)
    tagger = module.TAGGER if name == "usaddress" else module.TAGGERS["generic"]
    assert type(tagger).__module__.startswith("seqlab") == ours
    parses, marginals, labels = [], [], tagger.labels()
    for text in varied_inputs(name, count):
        parses.append(module.parse(text))
        marginals += [tagger.marginal(label, at) for at in range(len(parses[-1])) for label in labels]
        if name == "probablepeople":
            parses += [module.parse(text, type=kind) for kind in ("person", "company")]
    return {"parses": parses, "marginals": marginals}


def compare_package(name, count):
    ours, theirs = (call(run_package, name, is_ours, count) for is_ours in (True, False))
    gap = max(abs(a - b) for a, b in zip(ours["marginals"], theirs["marginals"], strict=True))
    return {"same": ours["parses"] == theirs["parses"], "gap": gap}


def report_packages(bench):
    count = round(10_000 * bench.fraction)
    for name in ("usaddress", "probablepeople"):
        result = call(compare_package, name, count)
        table.sameness_row(f"{name} after `install()`, {count:,} inputs: labels", result["same"])
        table.figure_row(f"{name}: largest difference in a marginal", "{:.1e}".format, result["gap"], target="≤ 1e-5")


# Models that change hands, and the commands.


def crfsuite_labels_agree(model, test):
    import seqlab

    X, _ = examples("conll", test)
    found = []
    for ours in (False, True):
        tagger = package("pycrfsuite", ours).Tagger()
        tagger.open(str(model))
        found.append([tagger.tag(x) for x in X])
    return {"same": found[0] == found[1] == seqlab.load(model).predict(X)}


def loaded_labels_agree(model, labelled):
    import seqlab

    rows = [[line.split("\t") for line in block.split("\n")] for block in labelled.read_text().strip().split("\n\n")]
    found = seqlab.load(model).tag_tokens([[row[:2] for row in sentence] for sentence in rows])
    return {"same": found == [[row[-1] for row in sentence] for sentence in rows]}


def crfpp_labels_agree(bench, model):
    outputs = [bench.folder / f"crf-test-{name}.txt" for name in ("theirs", "ours")]
    for command, output in zip([[peer_program("crf_test")], [*SEQLAB, "crf_test"]], outputs, strict=True):
        run_program([*command, "-m", model, "-o", output, chunking_suite.corpus(bench, "test")])
    return filecmp.cmp(*outputs, shallow=False) and call(loaded_labels_agree, model, outputs[0])["same"]


def report_exchange(bench):
    for ours, maker in [(False, "python-crfsuite"), (True, "seqlab")]:
        if (model := model_of(bench, training_job("conll", "Trainer", "default"), ours)).exists():
            same = call(crfsuite_labels_agree, model, chunking_suite.corpus(bench, "test"))["same"]
            table.sameness_row(f"CoNLL-2000 test, tagged by both with a model from {maker}", same)


def report_commands(bench):
    models = {"CRF++": bench.folder / "chunking.crfpp", "seqlab": bench.folder / "chunking-seqlab.crfpp"}
    files = [chunking_suite.template(bench), chunking_suite.corpus(bench, "train"), models["seqlab"]]
    [ours], theirs = (
        medians(bench.repeats, partial(run_program, [*SEQLAB, "crf_learn", "-c", "1", "-p", "1", *files])),
        bench.peer("crf-learn"),
    )
    table.speedup_row("`crf_learn`, whole process", table.seconds, ours["seconds"], theirs["seconds"], target="≥ 150")
    model = models["CRF++" if "seconds" in theirs else "seqlab"]
    reached = call(chunking_suite.recompute_objective, models["seqlab"], files[1])["objective"]
    table.excess_row("`crf_learn`: objective", table.number, reached, theirs["objective"], target="≤ 0.001")
    try:
        commands = [[*SEQLAB, "crf_test"], [peer_program("crf_test")]]
    except PeerMissingError as error:
        return bench.note(f"`crf_test` was skipped: {error}.")
    for copies, flags, target in [(10, [], "≥ 15"), (1, [], None), (1, ["-v2"], None), (1, ["-n", "5"], None)]:
        arguments = [*flags, "-m", model, "-o", "/dev/null", chunking_suite.corpus(bench, "test", copies)]
        runs = medians(bench.repeats, *(partial(run_program, [*command, *arguments]) for command in commands))
        what = f"`{' '.join(['crf_test', *flags])}`, {'ten copies of ' * (copies > 1)}the test set, whole process"
        table.speedup_row(what, table.seconds, *(run["seconds"] for run in runs), target=target)
    for maker, file in models.items():
        if file.exists():
            same = crfpp_labels_agree(bench, file)
            table.sameness_row(f"CoNLL-2000 test, tagged by both with a model from {maker}'s `crf_learn`", same)


def report(bench):
    table.heading("Drop-ins for CRFsuite and CRF++", INTRODUCTION.format(repeats=bench.repeats))
    parts = (report_training, report_limits, report_tagging, report_ties, report_opening, report_packages)
    for part in (*parts, report_exchange, report_commands):
        part(bench)
