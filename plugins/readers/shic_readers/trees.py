"""Tree sequences, through tskit and tszip."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import tskit
from numpy.typing import NDArray

from shic import Sample
from shic.files import TableSource, Variants

_NAME_KEYS = ("name", "sample", "sample_id", "individual_id", "id")
_UNITS_AS_GENERATIONS = ("generations", "ticks", "unknown")
_ABSENT = -2


class TreeSource(TableSource):
    """As `write_vcf` gives it: a site's rounded position is its POS."""

    def __init__(self, data: Path | tskit.TreeSequence) -> None:
        if isinstance(data, Path):
            self.files = [data]
            data = _load(data)
        self._trees = trees = data
        positions = np.round(trees.sites_position).astype(np.int64) - 1
        super().__init__(np.full(len(positions), "", object), positions)
        self.lengths = {"": int(np.ceil(trees.sequence_length))}
        self._nodes = _nodes_by_individual(trees)
        firsts = [nodes[0] for nodes in self._nodes]
        described = {one.id: _described(one) for one in trees.populations()}
        groups = [described.get(number, {}) for number in trees.nodes_population[firsts].tolist()]
        keys = dict.fromkeys(key for group in groups for key in group)
        self.labels = {key: [group.get(key, "") for group in groups] for key in keys}
        ages = trees.nodes_time[firsts] * (trees.time_units in _UNITS_AS_GENERATIONS)
        self.samples = [
            Sample(name, len(nodes), True, group.get("name", ""), age)
            for name, nodes, group, age in zip(
                _names(trees, firsts), self._nodes, groups, ages.tolist(), strict=True
            )
        ]

    def read(self, chrom: str, rows: NDArray[np.int64], samples: NDArray[np.int64]) -> Variants:
        chosen = [self._nodes[place] for place in samples.tolist()]
        variant = tskit.Variant(self._trees, samples=np.concatenate(chosen).astype(np.int32))
        calls, alleles = np.empty((len(rows), len(variant.samples)), np.int32), []
        for place, site in enumerate(rows.tolist()):
            variant.decode(site)
            calls[place] = variant.genotypes
            alleles.append(_as_bases(variant.alleles))
        ploidies = np.array(list(map(len, chosen)))
        present = np.arange(ploidies.max()) < ploidies[:, None]
        if present.all():
            genotypes = calls.reshape(len(rows), *present.shape)
        else:
            genotypes = np.full((len(rows), *present.shape), _ABSENT, np.int32)
            genotypes[:, present] = calls
        return Variants(
            chrom=chrom,
            positions=self.site_positions[rows],
            alleles=alleles,
            genotypes=genotypes,
            phased=True,
            ancestral=[states[0] for states in alleles],
        )


def _load(path: Path) -> tskit.TreeSequence:
    if path.suffix.lower() != ".tsz":
        return tskit.load(path)
    import tszip

    return tszip.decompress(path)


def _nodes_by_individual(trees: tskit.TreeSequence) -> list[list[int]]:
    """A sample node of no individual is a haploid."""
    nodes = defaultdict(list)
    for node in trees.samples().tolist():
        individual = int(trees.nodes_individual[node])
        nodes[(individual < 0, node if individual < 0 else individual)].append(node)
    return [nodes[key] for key in sorted(nodes)]


def _names(trees: tskit.TreeSequence, nodes: list[int]) -> list[str]:
    """From the individuals' metadata if they differ there, and otherwise as `write_vcf` gives."""
    owners = trees.nodes_individual[nodes].tolist()
    numbered = [f"tsk_{place}" for place in range(len(nodes))]
    described = (_metadata(trees.individual(one)) if one >= 0 else {} for one in owners)
    names = [
        next((cells[key] for key in _NAME_KEYS if cells.get(key)), default)
        for cells, default in zip(described, numbered, strict=True)
    ]
    return names if len(set(names)) == len(names) else numbered


def _described(population: Any) -> dict[str, str]:
    cells = _metadata(population)
    return {**cells, "name": cells.get("name") or cells.get("id") or str(population.id)}


def _metadata(row: Any) -> dict[str, str]:
    metadata = row.metadata
    if isinstance(metadata, bytes):
        with suppress(ValueError):  # Older files hold JSON without a schema.
            metadata = json.loads(metadata)
    items = metadata.items() if isinstance(metadata, dict) else ()
    return {key: str(value) for key, value in items if isinstance(value, str | int | float)}


@lru_cache(maxsize=4096)
def _as_bases(states: tuple[str | None, ...]) -> tuple[str, ...]:
    """SLiM and the infinite-alleles model number their mutations, which are all SNPs."""
    named = tuple(state for state in states if state is not None)
    if any(re.search(r"\d", state) for state in named):
        return tuple(map(str, range(len(named))))
    return named
