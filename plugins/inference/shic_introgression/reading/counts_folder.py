"""A folder of allele counts that are already partitioned and filtered."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import attrs
import numpy as np

from shic import GeneticMap, Sample, Samples, ShicError, unknown_name
from shic.files import Column, Span, TextTable, read_table
from shic_introgression.model.history import OUTGROUP, SOURCE, History
from shic_introgression.model.partitions import STATES, Partition, PartitionedSites, Partitions
from shic_introgression.reading.locus import Locus, checked_locus
from shic_introgression.reading.population_tables import POPULATION, rows_for
from shic_introgression.simulation.panel import Panel, spectrum_of
from shic_introgression.sites.cohort import Tallies
from shic_introgression.sites.search import Search

_PARTITIONS = (Column("partition"), POPULATION, Column("class"), Column("n", int))
_AGE = Column("age", float, ("sample time", "generations", "time"), usually_whole=True)


def file_in(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    raise ShicError(
        f"{folder} has no {name}. A folder of counts needs partitions.tsv, sites.tsv.gz, "
        "selected_allele_frequencies.tsv and neutral_F.tsv."
    )


def read_population_ages(folder: Path, samples: Path) -> dict[str, float]:
    """For the folder's populations, from a table with a row for each population or individual."""
    table = read_table(samples, (POPULATION, _AGE))
    ages = defaultdict(list)
    for name, age in zip(table["population"], table["age"], strict=True):
        ages[name].append(age)
    present = read_table(file_in(folder, "partitions.tsv"), _PARTITIONS)["population"]
    for name in present:
        if name not in ages:
            raise ShicError(f"{samples} gives no age for the population '{name}'. Add its row.")
    return {name: float(np.mean(ages[name])) for name in ages if name in present}


def read_partitions(folder: Path, history: History) -> tuple[Partitions, dict[str, int]]:
    """With each observed partition's name and chromosomes."""
    table = read_table(file_in(folder, "partitions.tsv"), _PARTITIONS)
    members, sizes = [], {}
    rows = zip(table["partition"], table["population"], table["class"], table["n"], strict=True)
    for row, (name, population, state, size) in enumerate(rows):
        allowed = STATES[:-1] if population in history.admixed else STATES[-1:]
        state = state.lower() if state.lower() == "whole" else state
        if state not in allowed:
            raise table.error(row, str(unknown_name(f"class for {population}", state, allowed)))
        member = Partition(history.populations.index(population), state)
        if size < 0 or name in sizes or member in members:
            raise table.error(row, "this partition is repeated, or its n is negative. Correct it.")
        if size:
            members.append(member)
            sizes[name] = int(size)
    for place, role in ((SOURCE, "source"), (OUTGROUP, "outgroup")):
        if Partition(len(history.populations) + place, "whole") not in members:
            raise ShicError(f"{table.path} has no {role} sample. Give its row an n above 0.")
    table = read_table(
        file_in(folder, "selected_allele_frequencies.tsv"), (POPULATION, Column("frequency", float))
    )
    frequencies = table["frequency"]
    for row in np.flatnonzero((frequencies < 0) | (frequencies > 1)).tolist():
        raise table.error(row, "a frequency lies between 0 and 1. Correct it.")
    partitions = Partitions(tuple(members), frequencies[rows_for(table, history.admixed)])
    if not (partitions.frequencies * partitions.carriers).any():
        raise ShicError(f"There are no carriers: no population in {folder} has a B partition.")
    return partitions, sizes


def read_counts(
    folder: Path, history: History, search: Search, genetic_map: GeneticMap, flank: float
) -> Locus:
    partitions, named_sizes = read_partitions(folder, history)
    table = read_table(file_in(folder, "sites.tsv"), (Column("position", float, ("pos",)),))
    positions = table["position"]
    order = np.argsort(positions, kind="stable")
    counts = np.column_stack([_counts(table, *item) for item in named_sizes.items()])[order]
    sizes = np.tile(np.array(list(named_sizes.values()), np.int32), (len(counts), 1))
    if not len(positions) or not positions.min() <= search.start <= positions.max():
        raise ShicError(f"The site {search.start:,} lies outside the positions of {table.path}.")
    distances = np.abs(genetic_map.at(positions[order]) - genetic_map.at(search.start))
    data = PartitionedSites(search.start, partitions, distances, counts, sizes)
    near = distances <= flank
    panel = Panel(
        spectrum=spectrum_of(Tallies(counts[near], sizes[near]).minor_frequencies()),
        positions=positions[order][near].astype(np.int64),
    )
    span = Span("", search.start, search.end, folder.resolve().name)
    samples = _samples(history, partitions, list(named_sizes.values()))
    locus = checked_locus(span, [data], search, panel, genetic_map, samples, flank)
    return attrs.evolve(locus, first_position=0)


def _counts(table: TextTable, name: str, size: int) -> np.ndarray:
    # Headings are matched exactly here, since BB, Bb and bb differ only in case.
    if table.header.count(name) != 1:
        raise ShicError(f"{table.path} needs one column headed '{name}', in just these letters.")
    counts = table.numbers(table.header.index(name), whole=True)
    for row in np.flatnonzero(~((counts >= 0) & (counts <= size) & (counts == counts.round()))):
        raise table.error(row, f"the count of {name} must be a whole number from 0 to {size}.")
    return counts.astype(np.int32)


def _samples(history: History, partitions: Partitions, sizes: list[int]) -> Samples:
    """Individuals that would give these partitions. Ancient diploids are taken as unphased."""
    individuals: list[Sample] = []
    for place, population in enumerate(history.populations):
        own = {
            part.state: size
            for part, size in zip(partitions.members, sizes, strict=True)
            if part.population == place
        }
        age, single_reads = history.ages[population], own.pop("B", 0) + own.pop("b", 0)
        diploid = Sample(population, 2, not age and "Bb" not in own, population, age)
        individuals += [diploid] * -(-sum(own.values()) // 2)
        individuals += [attrs.evolve(diploid, ploidy=1, phased=False)] * single_reads
    return Samples(tuple(individuals))
