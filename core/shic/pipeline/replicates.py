"""Features of many replicates, computed in batches on the workers and kept in the cache."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping

import attrs
import joblib
import numpy as np
from numpy.typing import NDArray

from shic.base import limits
from shic.base.runtime import Runtime
from shic.components.kinds import RegionClass
from shic.pipeline.cache import Cache, pack_genotypes, unpack_genotypes
from shic.pipeline.features import FeatureSet
from shic.pipeline.simulations import Simulations, fingerprint

_BATCH_SIZE = 100
_GENOTYPES, _TRUTHS = "genotypes", "truths.json"


@attrs.frozen(kw_only=True, eq=False)
class Replicates:
    raw: NDArray[np.float32]
    """A row of raw features for each replicate."""
    labels: NDArray[np.int64]
    """Indices into the classes that were asked for."""
    truths: Mapping[str, NDArray[np.float64]] = attrs.field(factory=dict)
    """True parameters by name. NaN for a replicate that lacks one."""

    def take(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> Replicates:
        truths = {name: values[rows] for name, values in self.truths.items()}
        return Replicates(raw=self.raw[rows], labels=self.labels[rows], truths=truths)


@attrs.frozen(eq=False)
class _Batch:
    key: str
    region_class: RegionClass
    numbers: range
    first_row: int


@attrs.frozen(eq=False)
class _Task:
    """All that a worker needs, so that it shares no disk with us."""

    simulations: Simulations
    batch: _Batch
    features: FeatureSet
    entries: Mapping[str, str]
    stored_genotypes: bytes | None
    returns_genotypes: bool


def simulate_features(
    simulations: Simulations,
    counts: Mapping[RegionClass, int],
    features: FeatureSet,
    cache: Cache,
    runtime: Runtime,
    label: str,
) -> Replicates:
    """The first `counts[c]` replicates of each class, class by class."""
    total = sum(counts.values())
    limits.check_limit("Replicates", total, limits.MAX_REPLICATES, "Ask for fewer.")
    entries = _entry_names(features)
    batches = list(_batches(simulations, counts))
    lacking = {
        batch: [one for one in features.statistics if not cache.has(batch.key, entries[one.name])]
        for batch in batches
    }
    unfinished = {batch.key: batch for batch in batches if lacking[batch]}

    def task_for(batch: _Batch) -> _Task:
        stored = cache.read(batch.key, _GENOTYPES) if cache.has(batch.key, _GENOTYPES) else None
        keep = cache.folder is not None and cache.keeps_genotypes and stored is None
        return _Task(simulations, batch, features.only(lacking[batch]), entries, stored, keep)

    table = _Table(total, features, entries, cache)
    tasks = map(task_for, unfinished.values())
    # Each batch is stored as it arrives, so a slow one never puts later ones at risk.
    for key, fresh in runtime.map(_compute, tasks, label, total=len(unfinished), ordered=False):
        for entry, content in fresh.items():
            cache.write(key, entry, content)
        table.fill(unfinished[key], fresh)
    for batch in batches:
        if batch.key not in unfinished:
            table.fill(batch, {})
    labels = np.repeat(np.arange(len(counts)), list(counts.values()))
    return Replicates(raw=table.raw, labels=labels, truths=dict(sorted(table.truths.items())))


class _Table:
    """Features and true parameters, filled batch by batch in any order."""

    def __init__(
        self, rows: int, features: FeatureSet, entries: Mapping[str, str], cache: Cache
    ) -> None:
        self.raw = np.empty((rows, len(features.columns)), np.float32)
        self.truths: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.full(rows, np.nan))
        self._blocks = {entries[name]: block for name, block in features.blocks.items()}
        self._cache = cache

    def fill(self, batch: _Batch, fresh: Mapping[str, bytes]) -> None:
        def read(entry: str) -> bytes:
            return fresh.get(entry) or self._cache.read(batch.key, entry)

        rows = self.raw[batch.first_row :][: len(batch.numbers)]
        for entry, block in self._blocks.items():
            rows[:, block] = np.frombuffer(read(entry), "<f4").reshape(len(rows), -1)
        for row, parameters in enumerate(json.loads(read(_TRUTHS)), start=batch.first_row):
            for name, value in parameters.items():
                self.truths[name][row] = value


def _batches(simulations: Simulations, counts: Mapping[RegionClass, int]) -> Iterator[_Batch]:
    row = 0
    for region_class, count in counts.items():
        class_key = joblib.hash((simulations.key, fingerprint(region_class)))
        for first in range(0, count, _BATCH_SIZE):
            numbers = range(first, min(first + _BATCH_SIZE, count))
            yield _Batch(f"{class_key}/{first}-{numbers.stop}", region_class, numbers, row)
            row += len(numbers)


def _entry_names(features: FeatureSet) -> dict[str, str]:
    layout = features.window, features.subwindows, features.min_accessible
    return {
        one.name: joblib.hash((layout, fingerprint(one), features.backgrounds.get(one.name)))
        for one in features.statistics
    }


def _compute(task: _Task) -> tuple[str, dict[str, bytes]]:
    """The batch's key, and its new cache entries, in an order that is safe to interrupt."""
    simulations, batch = task.simulations, task.batch
    stored = None if task.stored_genotypes is None else unpack_genotypes(task.stored_genotypes)
    rows, truths, kept = [], [], []
    for index, number in enumerate(batch.numbers):
        if stored is None:
            genotypes, parameters = simulations.simulate(batch.region_class, number)
            truths.append(parameters)
        else:
            genotypes = stored[index]
        if task.returns_genotypes:
            kept.append(genotypes)
        damaged = simulations.damage(batch.region_class, number).genotypes(genotypes)
        rows.append(task.features.of_window(damaged))
    entries = {_TRUTHS: json.dumps(truths).encode()} if truths else {}
    if kept:
        entries[_GENOTYPES] = pack_genotypes(kept)
    raw = np.array(rows, "<f4")
    for name, block in task.features.blocks.items():
        entries[task.entries[name]] = raw[:, block].tobytes()
    return batch.key, entries
