# shellcheck shell=bash disable=SC2034
# What the scripts of this folder share. It moves to the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
checkout=$PWD

unset SEQLAB_ISA PYTHONPATH PYTHONDONTWRITEBYTECODE
export PIP_DISABLE_PIP_VERSION_CHECK=1

kernel_tests=(tests/chain tests/text tests/words tests/learners tests/tagger tests/saved_models)
reader_tests=(tests/formats tests/deid/test_cover.py)

step() { printf '\n== %s (%d s in)\n' "$1" "$SECONDS"; }

fail() { echo "$1" >&2; exit 1; }

# need PROGRAM PACKAGE...: installs Debian's packages unless the program, or the file, is there.
need() {
  if [[ -e $1 ]] || hash "$1" 2>/dev/null; then return; fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}"
}

# install_into FOLDER PIP_ARGUMENT...: a new environment. PYTHON is the interpreter.
install_into() {
  "${PYTHON:-python3}" -m venv --clear "$1"
  "$1/bin/python" -m pip install --quiet --no-compile "${@:2}"
}

# emulate FILE PYTHON QEMU...: writes a program that runs PYTHON under QEMU. Python takes that program for itself, so
# subprocesses are emulated too. A forced OpenBLAS kernel would be one for the real processor.
emulate() {
  # shellcheck disable=SC2016
  printf '#!/bin/bash\nunset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE\nexec %s -0 "$0" %q "$@"\n' "${*:3}" "$2" >"$1"
  chmod +x "$1"
}

# main_job PYTHON: prints the bundled model's spans.
main_job() { (cd / && "$1" "$checkout/.ci/main_job.py"); }
