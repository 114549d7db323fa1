"""The files of a lab's own simulations: finding each class's, and reading one."""

from __future__ import annotations

import glob
import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import attrs
import joblib
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.experiments.provenance import file_hash
from shic.experiments.settings import FileList
from shic.features.feature_set import FeatureSet
from shic.files import read_fvec, read_ms
from shic.files.ms import is_ms_file
from shic.plugins.code_hash import package_hash
from shic.training.simulations import Simulations, fingerprint
from shic.utils.errors import ShicError
from shic.utils.runtime import seeded_generator

Rows = NDArray[np.float32]

_LEAST_PREFIX = 4


def find_files(given: FileList, wanted: Sequence[str]) -> dict[str, tuple[Path, ...]]:
    """Each class's files. A folder is searched for the `wanted` classes."""
    if given.folder is not None:
        return {name: (_file_in(given.folder, name, wanted),) for name in wanted}
    found = {
        name: tuple(path for pattern in patterns for path in _matches(pattern))
        for name, patterns in given.by_class.items()
    }
    owners: dict[Path, str] = {}
    for name, paths in found.items():
        if not paths:
            raise ShicError(f"The class '{name}' has no files. List at least one.")
        for path in paths:
            if path in owners:
                raise ShicError(f"{path} is listed for '{owners[path]}' already. List it once.")
            owners[path] = name
    return found


def _matches(pattern: Path) -> list[Path]:
    names = [pattern] if pattern.is_file() else sorted(glob.glob(str(pattern)))  # noqa: PTH207
    if not names:
        raise ShicError(f"There is no file {pattern}. Check its path.")
    return [Path(name).resolve() for name in names]


def _file_in(folder: Path, name: str, wanted: Sequence[str]) -> Path:
    """The file named after the class, or after the start of its name as diploSHIC does."""

    def owners(path: Path) -> list[str]:
        stem = path.name.partition(".")[0].lower()
        shortened = [one for one in wanted if one.lower().startswith(stem)]
        exact = [one for one in shortened if one.lower() == stem]
        return exact or (shortened if len(stem) >= _LEAST_PREFIX else [])

    found = [path for path in sorted(folder.iterdir()) if owners(path) == [name]]
    if len(found) != 1:
        raise ShicError(
            f"{folder} has {len(found)} files named after the class '{name}', such as {name}.fvec. "
            "Keep one, or list the files as {CLASS: [FILE, ...], ...}."
        )
    return found[0].resolve()


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Source:
    """Reads one file, on any local worker."""

    path: Path
    simulations: Simulations

    @cached_property
    def digest(self) -> str:
        return file_hash(self.path)

    @cached_property
    def has_genotypes(self) -> bool:
        return is_ms_file(self.path)

    def genotypes(self) -> Iterator[Genotypes]:
        # Imperfections follow the file alone, so features hold for any seed and either side.
        rng = seeded_generator(0, self.digest)
        references = self.simulations.priors.references
        taken = sum(one.chromosomes for one in references)
        for genotypes in read_ms(self.path, self.simulations.priors.window):
            if references and genotypes.chromosomes < taken + 2:
                raise ShicError(
                    f"{self.path} has {genotypes.chromosomes} chromosomes, and the references take "
                    f"the last {taken}, which leaves no focal sample. Check 'references'."
                )
            yield self.simulations.imperfections.draw(rng, references).genotypes(genotypes)

    def entry(self, features: FeatureSet) -> str:
        code = package_hash("shic")
        reading = (
            self.digest,
            self.simulations.priors.window,
            self.simulations.imperfections,
            self.simulations.priors.references,
        )
        statistics = [fingerprint(one) for one in features.statistics], features.backgrounds
        layout = features.window, features.subwindows, features.min_accessible
        return joblib.hash((code, reading, statistics, layout))

    def stored_columns(self, features: FeatureSet) -> Rows:
        names, matrix = self._table
        if any(name.endswith(f"_win{features.subwindows}") for name in names):
            raise ShicError(
                f"{self.path} has more than {features.subwindows} subwindows. Set 'subwindows'."
            )
        for column in features.columns:
            if column not in names:
                present = ", ".join(dict.fromkeys(name.rpartition("_win")[0] for name in names))
                raise ShicError(
                    f"{self.path} has no column '{column}'. Check 'subwindows', and give the "
                    f"method 'statistics' from these: {present}."
                )
        return matrix[:, [names.index(column) for column in features.columns]].astype(np.float32)

    @cached_property
    def _table(self) -> tuple[list[str], NDArray[np.float64]]:
        return read_fvec(self.path)[:2]


def computed_features(features: FeatureSet, source: Source) -> bytes:
    stream = io.BytesIO()
    np.save(stream, np.array([features.of_window(one) for one in source.genotypes()], np.float32))
    return stream.getvalue()
