"""A real Dask scheduler and its workers, on loopback."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def dask_cluster(num_workers):
    """Yields the address, and the processes with the scheduler first. A worker has one thread and is not restarted."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        log = stack.enter_context((folder / "log").open("a"))

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOCAL, "--scheduler-file", folder / "file"]
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.kill)
            return process

        worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder]
        processes = [start("scheduler", "--port", "0"), *(start(*worker) for _ in range(num_workers))]
        while (folder / "log").read_text().count("Registered to") < num_workers:
            if any(process.poll() is not None for process in processes):
                raise SystemExit(f"Dask did not start:\n{(folder / 'log').read_text()}")
            time.sleep(0.1)
        yield json.loads((folder / "file").read_text())["address"], processes
