"""Features of many replicates, computed in batches on the workers and kept in the cache."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import attrs
import joblib
import numpy as np
from numpy.typing import NDArray

from shic.features.feature_set import FeatureSet
from shic.plugins.kinds import RegionClass
from shic.training.cache import Cache, pack_genotypes, unpack_genotypes
from shic.training.simulations import Simulations, fingerprint
from shic.utils import limits
from shic.utils.runtime import Runtime

Entries = Mapping[str, FeatureSet]
"""Statistics, each alone in its layout, by the names of their cache entries."""

_BATCH_SIZE = 100
_GENOTYPES, _FACTS = "genotypes", "facts.json"
_STORED_AS = "<f4"


@attrs.frozen(kw_only=True, eq=False)
class Replicates:
    raw: NDArray[np.float32]
    """A row of raw features for each replicate."""
    labels: NDArray[np.int64]
    """Indices into the classes that were asked for."""
    truths: Mapping[str, NDArray[np.float64]] = attrs.field(factory=dict)
    """True parameters by name. NaN for a replicate that lacks one."""
    snps_per_base: tuple[float, ...] = ()
    """Of each class, if known."""

    def take(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> Replicates:
        truths = {name: values[rows] for name, values in self.truths.items()}
        return attrs.evolve(self, raw=self.raw[rows], labels=self.labels[rows], truths=truths)


@attrs.frozen(eq=False)
class _Batch:
    key: str
    simulations: Simulations
    region_class: RegionClass
    numbers: range


@attrs.frozen(eq=False, slots=False)
class Request:
    """The features of the first `counts[c]` replicates of each class."""

    simulations: Simulations
    counts: Mapping[RegionClass, int]
    features: FeatureSet

    def __attrs_post_init__(self) -> None:
        total = sum(self.counts.values())
        limits.check_limit("Replicates", total, limits.MAX_REPLICATES, "Ask for fewer.")

    def batches(self) -> Iterator[_Batch]:
        for region_class, count in self.counts.items():
            class_key = joblib.hash((self.simulations.key, fingerprint(region_class)))
            for first in range(0, count, _BATCH_SIZE):
                numbers = range(first, min(first + _BATCH_SIZE, count))
                key = f"{class_key}/{first}-{numbers.stop}"
                yield _Batch(key, self.simulations, region_class, numbers)

    @cached_property
    def entries(self) -> Entries:
        features, entries = self.features, {}
        for one in features.statistics:
            background = features.backgrounds.get(one.name)
            name = joblib.hash((_layout(features), fingerprint(one), background))
            entries[name] = features.only([one])
        return entries


@attrs.frozen(eq=False)
class _Task:
    """All that a worker needs, so that it shares no disk with us."""

    batch: _Batch
    entries: Entries
    stored_genotypes: bytes | None
    keeps_genotypes: bool


def simulate_features(request: Request, cache: Cache, runtime: Runtime, label: str) -> Replicates:
    """Class by class."""
    fill_cache([request], cache, runtime, label)
    return _read(request, cache)


def fill_cache(requests: Iterable[Request], cache: Cache, runtime: Runtime, label: str) -> None:
    """In one pass, so that no worker idles between requests, and no replicate is read twice."""
    batches: dict[str, _Batch] = {}
    lacking: dict[str, dict[str, FeatureSet]] = defaultdict(dict)
    for request in requests:
        for batch in request.batches():
            stored = cache.entries(batch.key)
            for name, statistic in request.entries.items():
                if not stored >= {name, _FACTS}:
                    batches[batch.key], lacking[batch.key][name] = batch, statistic

    def task_for(key: str) -> _Task:
        is_simulated = cache.entries(key) >= {_GENOTYPES, _FACTS}
        genotypes = cache.read(key, _GENOTYPES) if is_simulated else None
        return _Task(batches[key], lacking[key], genotypes, cache.keeps_genotypes)

    # Each batch is stored as it arrives, so a slow one never puts later ones at risk.
    tasks = map(task_for, batches)
    for key, contents in runtime.map(_compute, tasks, label, total=len(batches), ordered=False):
        cache.write_all(key, contents)


def _read(request: Request, cache: Cache) -> Replicates:
    counts, features = request.counts, request.features
    labels = np.repeat(np.arange(len(counts)), list(counts.values()))
    raw = np.empty((len(labels), len(features.columns)), np.float32)
    truths: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.full(len(labels), np.nan))
    snps, sites = np.zeros((2, len(counts)))
    first = 0
    for batch in request.batches():
        rows = slice(first, first + len(batch.numbers))
        for name, block in zip(request.entries, features.blocks.values(), strict=True):
            values = np.frombuffer(cache.read(batch.key, name), _STORED_AS)
            raw[rows, block] = values.reshape(len(batch.numbers), -1)
        facts = json.loads(cache.read(batch.key, _FACTS))
        for name, values in facts["truths"].items():
            truths[name][rows] = values
        snps[labels[first]] += facts["snps"]
        sites[labels[first]] += facts["sites"]
        first = rows.stop
    return Replicates(
        raw=raw,
        labels=labels,
        truths=dict(sorted(truths.items())),
        snps_per_base=tuple((snps / np.maximum(sites, 1)).tolist()),
    )


def _compute(task: _Task) -> tuple[str, dict[str, bytes]]:
    """The batch's key, and its new cache entries."""
    batch, groups = task.batch, list(_measured_together(task.entries))
    simulations, region_class = batch.simulations, batch.region_class
    stored = unpack_genotypes(task.stored_genotypes) if task.stored_genotypes else []
    rows, truths, kept, snps, sites = [], [], [], 0, 0
    for index, number in enumerate(batch.numbers):
        if stored:
            genotypes = stored[index]
        else:
            genotypes, parameters = simulations.simulate(region_class, number)
            truths.append(parameters)
            kept += [genotypes] if task.keeps_genotypes else []
        seen = simulations.drawn_imperfections(region_class, number).genotypes(genotypes)
        snps += len(seen)
        sites += seen.accessible_counts((seen.start, seen.end)).item()
        rows.append([features.of_window(seen) for _, features in groups])
    contents = {_GENOTYPES: pack_genotypes(kept)} if kept else {}
    if truths:
        facts = {"truths": _columns(truths), "snps": snps, "sites": sites}
        contents[_FACTS] = json.dumps(facts).encode()
    for (names, features), *values in zip(groups, *rows, strict=True):
        raw = np.array(values, _STORED_AS)
        for name, block in zip(names, features.blocks.values(), strict=True):
            contents[name] = raw[:, block].tobytes()
    return batch.key, contents


def _measured_together(entries: Entries) -> Iterator[tuple[list[str], FeatureSet]]:
    """Statistics of one layout share their parts. One with other options goes in another group."""
    groups: dict[object, dict[str, FeatureSet]] = defaultdict(dict)
    namesakes: Counter[object] = Counter()
    for name, alone in entries.items():
        layout, statistic = _layout(alone), alone.statistics[0].name
        namesakes[layout, statistic] += 1
        groups[layout, namesakes[layout, statistic]][name] = alone
    for group in groups.values():
        sources = {alone.statistics[0]: alone for alone in group.values()}
        backgrounds = {
            one.name: alone.backgrounds[one.name]
            for one, alone in sources.items()
            if one.fit_background
        }
        merged = next(iter(group.values())).only(sources)
        yield list(group), attrs.evolve(merged, backgrounds=backgrounds)


def _layout(features: FeatureSet) -> tuple[int, int, float]:
    return features.window, features.subwindows, features.min_accessible


def _columns(rows: list[dict[str, float]]) -> dict[str, list[float]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name, np.nan) for row in rows] for name in names}
