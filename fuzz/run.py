"""Builds the core for libFuzzer, ASan and UBSan, and fuzzes each parser. README.md says more."""

import argparse
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys

from building import ROOT, build

FOLDER = ROOT / "build" / "fuzz"
TARGETS = sorted(path.stem for path in (ROOT / "fuzz" / "targets").glob("[a-z]*.py"))


def build_all(compiler):
    """The ASan that comes with atheris lacks the checks of C++, so its libFuzzer is joined to the compiler's."""
    import atheris

    # Only GCC defines the macro, without which large buffers are mapped where ASan does not guard them.
    build(FOLDER, compiler, "address,undefined", "-fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__")
    asan = subprocess.check_output([compiler, f"-print-file-name=libclang_rt.asan-{platform.machine()}.so"], text=True)
    fuzzer = f"-Wl,--whole-archive,{atheris.path()}/libclang_rt.fuzzer_no_main.a,--no-whole-archive"
    subprocess.run([compiler, "-shared", "-o", FOLDER / "fuzzer.so", fuzzer], check=True)
    mutator = importlib.util.find_spec("atheris.custom_mutator").origin  # libFuzzer looks for it as it is loaded
    (FOLDER / "preloaded").write_text(f"{FOLDER / 'fuzzer.so'} {asan.strip()} {mutator}")


def environment():
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, [FOLDER / "package", ROOT / "tests"])),
        "LD_PRELOAD": (FOLDER / "preloaded").read_text(),
        "PYTHONMALLOC": "malloc",  # or ASan would not see a read past the end of a short input
        "ASAN_OPTIONS": "verify_asan_link_order=0 detect_leaks=0 malloc_context_size=2 quarantine_size_mb=32",
        "UBSAN_OPTIONS": "print_stacktrace=1 allow_addr2line=1",
        "OPENBLAS_NUM_THREADS": "1",
    }


def fuzz(name, minutes):
    """Goes on from the corpus of the last run. Returns whether nothing was found."""
    folder = FOLDER / "runs" / name
    shutil.rmtree(folder / "findings", ignore_errors=True)
    for part in ("corpus", "findings", "scratch"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    with open(folder / "log", "wb") as log:
        command = [sys.executable, ROOT / "fuzz" / "engine.py", name, str(60 * minutes), folder]
        ended = subprocess.run(command, env=environment(), stdout=subprocess.PIPE, stderr=log, text=True)
    if (folder / "current").exists():
        (folder / "current").rename(folder / "findings" / "fatal")
    edges = re.findall(rb"cov: (\d+)", (folder / "log").read_bytes()) or [0]
    summary = f"ended early; see {folder / 'log'}" if ended.returncode else ended.stdout.splitlines()[-1]
    print(f"{name}: {summary}; {int(edges[-1]):,} edges", flush=True)
    findings = sorted(path for path in (folder / "findings").iterdir() if not path.suffix)
    for path in findings:
        print(f"  found {path}", flush=True)
    return not (findings or ended.returncode)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--minutes", type=float, default=10, help="of processor time, for each target")
    parser.add_argument("--compiler", default="clang++")
    parser.add_argument("--no-build", action="store_true", help="use the last build, to run beside another")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; choose from {', '.join(TARGETS)}")
    if not options.no_build:
        build_all(options.compiler)
    clean = [fuzz(name, options.minutes) for name in options.targets or TARGETS]
    sys.exit(not all(clean))


if __name__ == "__main__":
    main()
