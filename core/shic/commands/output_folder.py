"""An output folder holds the results of one run, which destroys no file of anyone else's."""

import fcntl
import filecmp
import json
import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from shic.training.cache import Cache, cache_until_finished
from shic.utils.errors import ShicError
from shic.utils.options import paths_in
from shic.utils.outputs import files_in, is_same_file, staged_folder
from shic.utils.runtime import Runtime

SUMMARY = "summary.json"
# A clash with these is refused before any work. One with another name shows only at the end.
_USUAL_RESULTS = (
    *("windows.tsv", "candidates.*", "variants.tsv", "comparison.tsv", "calls.*", "*.bedGraph"),
    *("metrics.tsv", "scores.tsv", "regions.tsv", "surface.tsv", "estimates.json"),
    *("report.html", SUMMARY),
)
# How many of these a run writes depends on what it finds, and is no part of its shape.
_FIGURES_OF_CANDIDATES = "*figures/candidate-*"
_COMPANIONS = ("tbi", "csi", "bim", "fam", "pvar", "psam", "geno", "snp", "ind")


@contextmanager
def output_folder(
    output: Path, options: object, runtime: Runtime, subfolders: Collection[str] = ()
) -> Iterator[tuple[Path, Cache]]:
    """A scratch folder for the results, and a cache that lasts until they are in `output`.

    Every path in `options`, however deep, is an input. Each of `subfolders` will hold a whole set
    of results, so it is guarded as `output` is.
    """
    inputs = set(paths_in((options, runtime.options)))
    for folder in (output, *(output / name for name in subfolders)):
        _refuse_inputs_in(folder, inputs)
    _refuse_part_of_another_run(output)
    with (
        _alone_in(output),
        _alone_in_each(output, subfolders),
        cache_until_finished(output) as cache,
        staged_folder(output) as scratch,
    ):
        yield scratch, cache
        _make_room(output, scratch, subfolders, inputs, runtime)


def refuse_to_replace_input(file: Path, options: object) -> None:
    """An input's index, and the other files of a PLINK or EIGENSTRAT set, are inputs too."""
    inputs = set(paths_in(options))
    stems = {stem for path in inputs for stem in (path, path.parent / path.stem)}
    companions = (Path(f"{stem}.{suffix}") for stem in stems for suffix in _COMPANIONS)
    if file.is_file() and is_same_file(file, [*inputs, *companions]):
        raise ShicError(f"The output would replace the input {file}. Give it another name.")


def set_aside(output: Path, names: Collection[str], runtime: Runtime) -> None:
    folder = next(path for n in count(1) if not (path := output / f"earlier-{n}").exists())
    for name in names:
        os.renames(output / name, folder / name)
    runtime.tell(f"{len(names):,} files that were in {output} are now in {folder}.")


def _refuse_inputs_in(folder: Path, inputs: set[Path]) -> None:
    if is_same_file(folder, inputs):
        raise ShicError(f"{folder} is an input of this run. Give the results another folder.")
    for path in folder.glob("*"):
        if any(fnmatch(path.name, name) for name in _USUAL_RESULTS) and is_same_file(path, inputs):
            raise _would_replace(path)


def _refuse_part_of_another_run(output: Path) -> None:
    """The comparison above it would no longer agree with its populations."""
    folder = output.resolve()
    if f"{folder.name}/{SUMMARY}" in _earlier_results(folder.parent):
        raise ShicError(
            f"{output} is part of the results in {folder.parent}. Give this run its own folder."
        )


def _make_room(
    output: Path, scratch: Path, subfolders: Collection[str], inputs: set[Path], runtime: Runtime
) -> None:
    """A run replaces an earlier one of the same shape. Any other is set aside, whole."""
    new, earlier = set(files_in(scratch)), _earlier_results(output)
    # A subfolder may have been the output of a run of its own.
    apart = {f"{one}/{name}" for one in subfolders for name in _earlier_results(output / one)}
    apart -= earlier
    taken = apart | {name for name in new if (output / name).is_file()}
    read = {name for name in taken | earlier if is_same_file(output / name, inputs)}
    for name in sorted(read & new):
        if not filecmp.cmp(output / name, scratch / name, shallow=False):
            raise _would_replace(output / name)
    stale = {name for name in earlier - new - read if fnmatch(name, _FIGURES_OF_CANDIDATES)}
    if (others := (taken | earlier) - read) - (earlier & new) - stale:
        set_aside(output, others, runtime)
        return
    for name in stale:
        (output / name).unlink()


def _earlier_results(output: Path) -> set[str]:
    try:
        listed = [Path(name) for name in json.loads((output / SUMMARY).read_bytes())["files"]]
    except (OSError, ValueError, LookupError, TypeError):
        return set()
    inside = (name for name in listed if not name.is_absolute() and ".." not in name.parts)
    return {str(name) for name in inside if (output / name).is_file()}


def _would_replace(path: Path) -> ShicError:
    return ShicError(
        f"A result would replace {path}, which is an input of this run. Rename that file, or give "
        "the results another folder."
    )


@contextmanager
def _alone_in_each(output: Path, subfolders: Collection[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for folder in (output / name for name in subfolders):
            if os.path.lexists(folder) and not folder.is_dir():
                raise ShicError(
                    f"{folder} is a file, and a population's results need a folder of that name. "
                    "Rename it, or give the results another folder."
                )
            stack.callback(_remove_if_empty, folder)
            stack.enter_context(_alone_in(folder))
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _alone_in(output: Path) -> Iterator[None]:
    """The system frees the lock however its holder ends."""
    output.mkdir(parents=True, exist_ok=True)
    path = output / ".shic-lock"
    with path.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A run that has just ended took its file with it.
            is_ours = os.path.samestat(os.fstat(lock.fileno()), path.stat())
        except (BlockingIOError, FileNotFoundError):
            is_ours = False
        except OSError:
            is_ours = True  # Some clusters' file systems have no locks.
        if not is_ours:
            raise ShicError(f"Another run is writing to {output}. Give this one its own folder.")
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
