"""A real Dask scheduler and workers, and a mock SLURM that starts them, all on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


def hear_ctrl_c():
    """For `preexec_fn`. A shell's background jobs, and so their children, ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Cluster:
    """Its processes run in a folder of their own, and log to `log`."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "log"
        self.processes = []
        folder.mkdir()
        card = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", card)
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        self.address = json.loads(card.read_text())["address"]

    def add_worker(self, threads=1, **environment):
        options = ["--nthreads", threads, "--no-nanny", "--local-directory", self.folder]
        return self._start("worker", self.address, *options, **environment)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, role, *arguments, **environment):
        command = [sys.executable, "-m", "dask", role, *LOOPBACK, *map(str, arguments)]
        with self.log.open("a") as log:
            process = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, env=os.environ | environment
            )
        self.processes.append(process)
        return process


_SBATCH = """#!/bin/sh
cd "$(dirname "$0")"
if [ -f refusal ]; then cat refusal >&2; exit 1; fi
cp "$1" "job-$$.sh"
sed 's|^\\(.* -m distributed\\)|exec \\1|' "$1" > "run-$$.sh"
bash "run-$$.sh" > "job-$$.log" 2>&1 &
echo $! >> submitted
echo "Submitted batch job $!"
"""
_SCANCEL = """#!/bin/sh
cd "$(dirname "$0")"
echo "$1" >> cancelled
grep -qx "$1" submitted && kill "$1"
"""
_SQUEUE = """#!/bin/sh
cd "$(dirname "$0")"
for job in $(cat submitted); do ps -o stat= -p "$job" | grep -q '^[^Z]' && echo "$job"; done
exit 0
"""
_COMMANDS = {"sbatch": _SBATCH, "scancel": _SCANCEL, "squeue": _SQUEUE}


class Slurm:
    """A job's number is its process's. `environment` points shic and Dask at the mock."""

    def __init__(self, folder, commands=True, **settings):
        self.folder = folder
        folder.mkdir()
        for name, script in _COMMANDS.items() if commands else ():
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)
        on_loopback = {
            "scheduler-options": {"host": "127.0.0.1"},
            "worker-extra-args": LOOPBACK,
            "local-directory": str(folder),
            "shared-temp-directory": str(folder),
        }
        config = folder / "jobqueue.yaml"
        config.write_text(json.dumps({"jobqueue": {"slurm": on_loopback | settings}}))
        path = f"{folder}{os.pathsep}{os.environ['PATH']}" if commands else str(folder)
        self.environment = {"PATH": path, "DASK_CONFIG": str(config)}

    def jobs(self, state="submitted"):
        path = self.folder / state
        return [int(job) for job in path.read_text().split()] if path.exists() else []

    def scripts(self):
        return [path.read_text() for path in self.folder.glob("job-*.sh")]

    def close(self):
        for job in set(self.jobs()) - set(self.jobs("cancelled")):
            with suppress(ProcessLookupError):
                os.kill(job, signal.SIGTERM)
