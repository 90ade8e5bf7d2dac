"""Builds the core for ThreadSanitizer, and runs tests/fuzzing/test_threads.py on it. Arguments go to pytest."""

import os
import subprocess
import sys

from building import ROOT, build

FOLDER = ROOT / "build" / "races"

if __name__ == "__main__":
    build(FOLDER, "g++", "thread", "")
    # Python is not linked with the sanitizer, which must load first and needs libstdc++ in place.
    libraries = [
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libtsan.so", "libstdc++.so")
    ]
    environment = os.environ | {
        "PYTHONPATH": str(FOLDER / "package"),
        "LD_PRELOAD": " ".join(libraries),
        "TSAN_OPTIONS": f"halt_on_error=1:suppressions={ROOT / 'fuzz' / 'races.supp'}",
        "OPENBLAS_NUM_THREADS": "1",
    }
    # Capturing by file descriptor would swallow a report.
    command = [sys.executable, "-m", "pytest", "-q", "--capture=sys", "tests/fuzzing/test_threads.py", *sys.argv[1:]]
    sys.exit(subprocess.run(command, env=environment, cwd=ROOT).returncode)
