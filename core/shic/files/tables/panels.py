"""Lists of samples, panels of populations, and tables of individuals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import attrs

from shic.data.genotypes import Sample
from shic.files.spans import some_of
from shic.files.tables.text_table import Column, TextTable, heading_key, read_table
from shic.utils.errors import ShicError, unknown_name
from shic.utils.runtime import Runtime

_NAME_HEADINGS = (
    *("individual", "sample id", "sample name", "individual id", "genetic id", "iid"),
    *("id", "ind", "indiv", "name", "samples", "individuals"),
)
_POPULATION_HEADINGS = ("pop", "population code", "population id", "group", "group id", "deme")
_PANEL = (
    Column("sample", aliases=_NAME_HEADINGS),
    Column("population", aliases=_POPULATION_HEADINGS, required=False),
)
_INDIVIDUALS = (
    Column("individual", aliases=("sample", *_NAME_HEADINGS)),
    Column("population", aliases=_POPULATION_HEADINGS),
    Column("age", float, ("age (generations)", "generations", "sample time", "time"), False, True),
    Column("ploidy", required=False),
    Column("phased", aliases=("phase",), required=False),
)
_UNSTATED = ("", "na", "auto")
_PLOIDIES = {"1": 1, "10": 1, "haploid": 1, "pseudohaploid": 1, "2": 2, "20": 2, "diploid": 2}
_PHASES = {
    **dict.fromkeys(("yes", "y", "true", "1", "phased"), True),
    **dict.fromkeys(("no", "n", "false", "0", "unphased"), False),
}


def choose_samples(
    path: Path, population: str | None, present: Sequence[str], runtime: Runtime
) -> list[str]:
    """The samples of `present`, in its order, that the list or panel asks for."""
    table = read_table(path, _PANEL)
    known = set(present)
    spellings = {name.casefold(): name for name in present}

    def spelt(place: int) -> list[str]:
        cells = table.cells(place)
        return [cell if cell in known else spellings.get(cell.casefold(), cell) for cell in cells]

    if len(table) == 1 and len(known.intersection(table.rows[0])) > 1:
        table = attrs.evolve(table, texts=table.texts.T, lines=table.lines.repeat(table.width))
    matches = [len(known.intersection(spelt(place))) for place in range(table.width)]
    if not any(matches):
        raise ShicError(
            f"None of the samples in {path} ({some_of(table.cells(0))}) is in the VCF, which "
            f"has {some_of(present)}. Spell them as the VCF does."
        )
    name_place = matches.index(max(matches))
    names = spelt(name_place)
    if population is not None:
        rows = _rows_of_populations(table, name_place, population)
    else:
        # A title has spaces, and a sample's name has none.
        rows = [row for row, name in enumerate(names) if name in known or " " not in name]
        _require_one_population(table, name_place, [row for row in rows if names[row] in known])
    absent = [row for row in rows if names[row] not in known]
    if absent and table.width == 1:
        raise table.error(absent[0], str(unknown_name("sample", names[absent[0]], present)))
    if len(absent) == len(rows):
        raise ShicError(
            f"The VCF has none of the samples of '{population}' in {path}. Choose another."
        )
    if absent:
        runtime.warn(
            "samples_absent",
            f"The VCF lacks {len(absent):,} of the {len(rows):,} samples asked for in {path.name} "
            f"({some_of(names[row] for row in absent)}). The rest are used.",
        )
    chosen = {names[row] for row in rows}
    return [name for name in present if name in chosen]


def read_individuals(path: Path) -> tuple[Sample, ...]:
    """Individuals with their populations and ages. Ploidy is 0 where the table does not say.

    `phased` is False only where the table forbids phase, or says pseudo-haploid.
    """
    table = read_table(path, _INDIVIDUALS)
    _refuse_ages_in_years(table)
    ages, ploidies, phases = table.get("age", 0.0), table.get("ploidy", ""), table.get("phased", "")
    ancient = {group for group, age in zip(table["population"], ages, strict=True) if age > 0}
    individuals: dict[str, Sample] = {}
    for row, (name, group) in enumerate(zip(table["individual"], table["population"], strict=True)):
        ploidy, phase = heading_key(ploidies[row]), heading_key(phases[row])
        if ploidy not in (*_PLOIDIES, *_UNSTATED):
            raise table.error(
                row, f"unknown ploidy '{ploidies[row]}'. Write 1, 2 or pseudo-haploid."
            )
        if phase not in (*_PHASES, *_UNSTATED):
            raise table.error(row, f"unknown phase '{phases[row]}'. Write yes or no.")
        if ages[row] < 0 or (math.isnan(ages[row]) and group in ancient):
            raise table.error(
                row, "the age is unknown or negative. Give generations before the present."
            )
        phased = _PHASES.get(phase, True) and ploidy != "pseudohaploid"
        age = 0.0 if math.isnan(ages[row]) else float(ages[row])
        sample = Sample(name, _PLOIDIES.get(ploidy, 0), phased, group, age)
        if individuals.setdefault(name, sample) != sample:
            raise table.error(row, f"'{name}' is listed twice, differently. Keep one of the rows.")
    if not individuals:
        raise ShicError(f"{path} lists no individuals. Add a row for each.")
    return tuple(individuals.values())


def _refuse_ages_in_years(table: TextTable) -> None:
    for heading in table.header:
        if "age" not in table and heading_key(heading).startswith(("age", "date", "year")):
            raise ShicError(
                f"{table.path}: the unit of the column '{heading}' is not known to be "
                "generations. Give ages in generations, in a column named 'age'."
            )


def _population_place(table: TextTable, name_place: int) -> int:
    if table.header and "population" in table:
        return table.places["population"][1]
    return 0 if name_place else 1


def _rows_of_populations(table: TextTable, name_place: int, populations: str) -> list[int]:
    """Look in the population column first, then in others, such as the super-population."""
    main = _population_place(table, name_place)
    if not any(table.cells(main)):
        raise ShicError(f"{table.path} names no populations. Add them as its second column.")
    places = [main, *(i for i in range(table.width) if i != name_place)]
    whole_name = populations in table.cells(main)
    rows: set[int] = set()
    for wanted in [populations] if whole_name else map(str.strip, populations.split(",")):
        key = wanted.casefold()
        found = (
            [row for row, cell in enumerate(table.cells(place)) if cell.casefold() == key]
            for place in places
        )
        members = next(filter(None, found), None)
        if members is None:
            raise unknown_name("population", wanted, sorted(set(table.cells(main)) - {""}))
        rows.update(members)
    return sorted(rows)


def _require_one_population(table: TextTable, name_place: int, rows: list[int]) -> None:
    if table.header and "population" not in table:
        return
    cells = table.cells(_population_place(table, name_place))
    populations = sorted({cells[row] for row in rows} - {""})
    if 1 < len(populations) < len(rows):
        raise ShicError(
            f"{table.path} puts the VCF's samples in {len(populations)} populations "
            f"({some_of(populations)}). Choose one with --population, or pool several by "
            "joining their names with commas."
        )
