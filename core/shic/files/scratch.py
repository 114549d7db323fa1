"""A temporary folder for genotypes, which does not outlive a process that is killed."""

from __future__ import annotations

import fcntl
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# The pipe closes when this process ends, in whatever way.
_REMOVE_AT_END_OF_INPUT = 'read line; rm -rf -- "$1"'


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """If the watcher is killed too, as by a cluster or a power cut, the next run removes it."""
    # Locks need not reach the other machines that share a disk.
    prefix = f"shic-genotypes-{socket.gethostname()}-"
    for earlier in Path(tempfile.gettempdir()).glob(f"{prefix}{'?' * 8}"):
        _remove_if_abandoned(earlier)
    with tempfile.TemporaryDirectory(prefix=prefix) as folder:
        command = ["/bin/sh", "-c", _REMOVE_AT_END_OF_INPUT, "sh", folder]
        with (
            subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as watcher,
            (Path(folder) / "lock").open("wb", buffering=0) as lock,
        ):
            with suppress(OSError):  # A disk without locks leaves the file empty.
                fcntl.flock(lock, fcntl.LOCK_EX)
                lock.write(b"locked")
            try:
                yield Path(folder)
            finally:
                watcher.kill()  # A forked process may be holding the pipe open.


def _remove_if_abandoned(folder: Path) -> None:
    with suppress(OSError):
        if folder.lstat().st_uid == os.getuid():
            with (folder / "lock").open("r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if lock.read():
                    shutil.rmtree(folder)
